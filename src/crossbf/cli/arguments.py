"""The command line's flags. An analysis's are its kind's settings."""

import argparse
import re
from typing import TYPE_CHECKING, Any

from crossbf import __version__
from crossbf import analyses as kinds
from crossbf.data.reading.options import flag_of

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from crossbf.settings import Settings

_OVERVIEW = """\
examples:
  crossbf ttest sleep.csv --response extra --group drug --subject ID
  crossbf anova teeth.xlsx --response length --between supplement dose
  crossbf glm trials.csv 'correct ~ load + (load | subject)'
  crossbf init teeth.xlsx && crossbf run teeth.yaml     an audited report
"""
_RUN = """\
Results go to results/, or to --output FOLDER. Any other flag goes to Snakemake.

examples:
  crossbf run                                   the demo
  crossbf run my.yaml --cores 4
  crossbf run my.yaml --config seeds=200
  crossbf run my.yaml --profile profiles/slurm
"""


_INIT = """\
The config describes each column, and has the roles that you give or that are certain.
The test follows from the flags, unless --test names it.

examples:
  crossbf init data.csv
  crossbf init data.csv --response RT --between Diet
  crossbf init 'raw/*.csv' --response RT --group Cue --subject file
"""
_NUMBERS_IN_ONE_WORD = re.compile(r"-?\d+(,-?\d+)+")
_LAYOUT: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter}


class _NamedValues(argparse.Action):
    """Values such as `A:B=0.5` make a mapping, to text or to lists as `const` says."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        if all("=" in value for value in values):
            # A name may hold an =, but not where an expression follows, which may too.
            split = str.split if self.dest == "compute" else str.rsplit
            pairs = [split(value, "=", 1) for value in values]
            if len({key for key, _ in pairs}) < len(pairs):
                parser.error(f"{option_string} names something twice")
            values = {key: text.split(",") if self.const is list else text for key, text in pairs}
            if isinstance(earlier := getattr(namespace, self.dest, None), dict):
                values = earlier | values
        elif self.const is str and len(values) == 1:
            values = values[0]
        setattr(namespace, self.dest, values)


class _Scoped(argparse.Action):
    """`-99` holds for all columns or files, and `age=0` for one. Repeating the flag adds to it."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        from crossbf.settings import EVERYWHERE, by_name

        given = by_name(getattr(namespace, self.dest, None))
        for word in values if self.nargs else [values]:
            name, _, value = word.rpartition("=")
            name, value = (name, value) if name else (EVERYWHERE, word)
            if self.nargs and _NUMBERS_IN_ONE_WORD.fullmatch(value) and name != EVERYWHERE:
                parser.error(
                    f"{option_string} {word}: give each number on its own, as in "
                    f"{name}=8 {name}=9, and write decimals with a point"
                )
            given[name] = [*given.get(name, []), value] if self.nargs else value
        setattr(namespace, self.dest, given[EVERYWHERE] if [*given] == [EVERYWHERE] else given)


class _Files(argparse.Action):
    """One word is a file or a pattern, and several are a list."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        setattr(namespace, self.dest, values[0] if len(values) == 1 else values)


def make_parser(first_word: str | None) -> argparse.ArgumentParser:
    """Only the command that `first_word` names gets its flags, so that only its kind is loaded."""
    parser = argparse.ArgumentParser(
        "crossbf", description="Bayes factors that can be trusted.", epilog=_OVERVIEW, **_LAYOUT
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
            **_LAYOUT,
        )
        sub.set_defaults(handler=handler)
        sub._negative_number_matcher = re.compile(r"-(\.?\d|inf$)")  # also -2e0 and -inf
        return sub

    known = first_word in (*kinds.MODULES, "plan", "init", "run", "install-tools", "--version")
    for test in kinds.MODULES:
        if (test == first_word or not known) and (kind := kinds.kind_named(test)).summary:
            sub = command(test, "analyse.analyse", kind.summary, kind.examples)
            sub.set_defaults(test=test)
            fields = dict(kind.settings.flat_keys())
            for form in kind.published:
                fields |= form.flat_keys()
            # Only a config can simulate a formula's data.
            needs_file = fields["data"].is_required() or "formula" in fields
            _add_flags(sub, fields, needs_file=needs_file and not kind.published)
            shown = sub.add_mutually_exclusive_group()
            shown.add_argument("--paragraph", action="store_true", help="add the text for a paper")
            shown.add_argument("--json", action="store_true", help="print one JSON object")

    plan = command("plan", "plan.plan", "the chances of evidence, or the n that a study needs")
    if first_word == "plan":
        from crossbf.planning.settings import EXAMPLES, PlanSettings

        plan.epilog = EXAMPLES
        _add_flags(plan, PlanSettings.flat_keys())
        plan.add_argument("--figure", metavar="NAME", help="write NAME.png and NAME.pdf")
        plan.add_argument("--json", action="store_true", help="print one JSON object")

    init = command("init", "scaffold.write_config", "write a short config for a data file", _INIT)
    if first_word == "init":
        tests = analysis_commands()
        fields = {}
        for settings in tests.values():
            fields |= {
                key: field for key, field in settings.flat_keys().items() if key not in fields
            }
        _add_flags(init, fields, only_named=True)
        init.add_argument("--test", choices=list(tests), help="the kind of analysis")
    init.add_argument("--output", metavar="CONFIG", help="the default is the data's name, .yaml")
    run = command("run", "workflow.run", "run the audited workflow and write its report", _RUN)
    run.add_argument(
        "flags", nargs="*", default=[], metavar="CONFIG", help="without one, the demo runs"
    )
    command("install-tools", "install.install_tools", "install Stan and R for the audits")
    return parser


def analysis_commands() -> "dict[str, type[Settings]]":
    """The settings of each kind that is a command."""
    by_name = {test: kinds.kind_named(test) for test in kinds.MODULES}
    return {test: kind.settings for test, kind in by_name.items() if kind.summary}


def _add_flags(
    parser: argparse.ArgumentParser,
    fields: "dict[str, FieldInfo]",
    needs_file: bool = True,
    only_named: bool = False,
) -> None:
    from crossbf.settings import Flag

    if data := fields.get("data"):
        count = "+" if needs_file else "*"
        parser.add_argument(
            "data", nargs=count, action=_Files, metavar="FILE", help=data.description
        )
    groups: dict[str | None, Any] = {None: parser}
    for name, field in fields.items():
        for flag in (item for item in field.metadata if isinstance(item, Flag)):
            if flag.positional and not only_named:
                parser.add_argument(name, metavar=flag.metavar, help=field.description)
                continue
            if flag.group not in groups:
                groups[flag.group] = parser.add_argument_group(flag.group)
            option = flag_of(name)
            form: dict[str, Any] = {"metavar": flag.metavar, "nargs": flag.count}
            if field.default is False:
                form = {"action": "store_true"}
            elif field.default is True:
                form = {"metavar": "true|false", "nargs": "?", "const": True}
                same = f"the same as {option} false"
                parser.add_argument(
                    f"--no-{option[2:]}", dest=name, action="store_false", help=same
                )
            elif flag.scoped:
                form["action"] = _Scoped
            elif flag.pairs:
                form |= {"action": _NamedValues, "const": flag.pairs}
            elif flag.count == "+":
                form["action"] = "extend"
            names = filter(None, [option, flag.alias])
            groups[flag.group].add_argument(*names, help=field.description, **form)
