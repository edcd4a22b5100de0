"""The crossbf command."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

from crossbf.cli.arguments import make_parser
from crossbf.errors import CrossbfError


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser()
    words = list(sys.argv[1:] if argv is None else argv)
    # Everything after `run` but its own help belongs to Snakemake.
    forwarded = words[1:] if words[:1] == ["run"] and words[1:] not in (["-h"], ["--help"]) else []
    arguments = vars(parser.parse_args(words[: len(words) - len(forwarded)]))
    # Each command imports only what it needs, so that help and small analyses start quickly.
    module, function = arguments.pop("handler").split(".")
    if forwarded:
        arguments["flags"] = forwarded
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return getattr(import_module(f"crossbf.cli.{module}"), function)(**arguments)
    except CrossbfError as error:
        print(f"crossbf: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
