"""The command line's flags. They are the config's keys, and take their defaults from its schema."""

import argparse
from typing import Any

from crossbf import __version__

_OVERVIEW = """\
examples:
  crossbf ttest sleep.csv --response extra --group drug --subject ID
  crossbf anova teeth.xlsx --response length --between supplement dose
  crossbf init teeth.xlsx && crossbf run teeth.yaml     an audited report
"""
_TTEST = """\
The effect is the first group minus the second: in the order that you give, or else sorted.

examples:
  crossbf ttest data.csv --response Score --mu 100                  one sample
  crossbf ttest data.csv --response Score --group Drug              two groups
  crossbf ttest data.csv --response Score --group Time --subject ID paired
  crossbf ttest data.csv --wide --columns Pre Post --paired         a column a condition
  crossbf ttest --t 2.5 --n1 20 --n2 24 --alternative greater       a published t
"""
_ANOVA = """\
examples:
  crossbf anova data.csv --response Score --between Diet Age
  crossbf anova data.csv --response RT --within Shape Color --subject ID
  crossbf anova data.csv --wide                                     a column a group
  crossbf anova data.csv --wide --subject ID --within Drink Mood \\
      --columns a=beer,good b=beer,bad c=wine,good d=wine,bad       a column a cell
  crossbf anova --f 3.2 --n-per-group 10 --groups 3                 a published F
"""
_RUN = """\
Results go to results/, or to --output FOLDER. Any other flag goes to Snakemake.

examples:
  crossbf run                                   the demo
  crossbf run my.yaml --cores 4
  crossbf run my.yaml --config seeds=200
  crossbf run my.yaml --profile profiles/slurm
"""


class _Pairs(argparse.Action):
    """Values such as `A:B=0.5` make a mapping. Plain ones stay a list, or one value."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        if all("=" in value for value in values):
            pairs = [value.rsplit("=", 1) for value in values]
            if len({key for key, _ in pairs}) < len(pairs):
                parser.error(f"{option_string} names something twice")
            values = {key: text.split(",") if self.dest != "scale" else text for key, text in pairs}
        elif self.dest == "scale" and len(values) == 1:
            values = values[0]
        setattr(namespace, self.dest, values)


def make_parser() -> argparse.ArgumentParser:
    layout: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter}
    parser = argparse.ArgumentParser(
        "crossbf", description="Bayes factors that can be trusted.", epilog=_OVERVIEW, **layout
    )
    parser.add_argument("--version", action="version", version=f"crossbf {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, handler: str, summary: str, examples: str = ""
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=examples,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
            **layout,
        )
        sub.set_defaults(handler=handler)
        return sub

    ttest = command("ttest", "analyse.ttest", "the exact Bayes factor for a t-test", _TTEST)
    anova = command("anova", "analyse.anova", "exact Bayes factors for an ANOVA", _ANOVA)
    init = command(
        "init",
        "scaffold.write_config",
        "write a short config for a data file",
        "examples:\n  crossbf init data.csv\n  crossbf init data.csv --response RT --between Diet",
    )
    for sub in (ttest, anova, init):
        _add_file_flags(sub, optional=sub is not init)
    for sub in (ttest, anova):
        sub.add_argument("--json", action="store_true", help="print one JSON object")
    for sub in (anova, init):
        _add_factor_flags(sub)
    _add_ttest_flags(ttest)
    _add_anova_flags(anova)
    init.add_argument(
        "--output", metavar="CONFIG", help="the default is the data's name, with .yaml"
    )

    run = command("run", "workflow.run", "run the audited workflow and write its report", _RUN)
    run.add_argument(
        "flags", nargs="*", default=[], metavar="CONFIG", help="without one, the demo runs"
    )
    command("install-tools", "install.install_tools", "install Stan and R for the audits")
    return parser


def _add_file_flags(parser: argparse.ArgumentParser, optional: bool) -> None:
    add = parser.add_argument
    add("data", nargs="?" if optional else None, metavar="FILE", help="CSV, TSV, xlsx or SPSS .sav")
    add("--response", metavar="Y", help="the column of measurements")
    add("--subject", metavar="S", help="the column that says whose row it is")
    add("--wide", action="store_true", help="the file has a column for each level")
    add("--columns", nargs="+", action=_Pairs, metavar="NAME", help="which columns those are")
    add(
        "--levels",
        nargs="+",
        action=_Pairs,
        metavar="A=a,b",
        help="the order of a factor's levels: Time=pre,post",
    )
    add = parser.add_argument_group("when a file is ambiguous").add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet, by name or number")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="if not UTF-8, UTF-16 or Windows-1252")
    add("--header-row", metavar="ROW", help="the row of column names, counted from 1")
    add("--last-row", metavar="ROW", help="the last row of data")
    add("--skip-rows", nargs="+", action="extend", metavar="ROW", help="rows to leave out")
    add(
        "--missing",
        nargs="+",
        action="extend",
        metavar="TEXT",
        help="more codes for missing, such as -99",
    )
    add("--missing-labels", metavar="drop|keep", help="for a label that is empty or NA")
    add("--similar-labels", metavar="merge|keep", help="for labels such as Control and control")


def _add_factor_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--between", nargs="+", action="extend", metavar="A", help="between-subject factors")
    add("--within", nargs="+", action="extend", metavar="C", help="within-subject factors")


def _add_ttest_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--group", metavar="G", help="the column with the two groups or conditions")
    add("--order", nargs=2, metavar="LEVEL", help="the groups, first then second")
    add("--paired", action="store_true", help="in a wide file, each row is a pair")
    add("--mu", help="the mean, or the difference, under the null")
    add("--alternative", metavar="two-sided|greater|less", help="the sign of the effect under M1")
    add("--null-interval", nargs=2, metavar=("LOW", "HIGH"), help="an interval null, in SDs")
    add("--scale", metavar="R", help="of the prior: medium, wide, ultrawide or a number")
    add = parser.add_argument_group("from a published t, without FILE").add_argument
    add("--t", type=float)
    add(
        "--n1",
        "--n",
        type=int,
        help="the sample size, the number of pairs, or the first group's size",
    )
    add("--n2", type=int, help="the second group's size")


def _add_anova_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--effects", metavar="fixed|random", help="random widens the default scale from 0.5 to 1")
    add(
        "--scale",
        nargs="+",
        action=_Pairs,
        metavar="R",
        help="of the prior, or by term: A=0.5 A:B=wide",
    )
    add(
        "--slopes",
        nargs="?",
        const="true",
        metavar="true|false",
        help="false gives anovaBF's model",
    )
    add("--trials", metavar="average|keep", help="for several rows in a subject's cell")
    add("--no-slopes", dest="slopes", action="store_false", help="the same as --slopes false")
    add = parser.add_argument_group("from a published one-way F, without FILE").add_argument
    add("--f", type=float)
    add("--n-per-group", type=int, metavar="N")
    add("--groups", type=int, metavar="K")
