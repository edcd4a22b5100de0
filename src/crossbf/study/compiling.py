"""Compile a planned Stan program into the cache."""

from pathlib import Path

from crossbf.report import progress
from crossbf.study.plan import Plan
from crossbf.study.store.files import write_json


def compile_model(plan: Plan, key: str, receipt: Path) -> None:
    """Compile a program, unless the cache has it, and write to `receipt` where it lies."""
    program = plan.programs[key]
    source, executable = Path(program["source"]), Path(program["executable"])
    if not executable.exists():
        from crossbf.backends.stan.compile import compile_program

        progress.say(f"Compiling {source.name}. This takes up to a minute, once.")
        executable = compile_program(source, program["digest"]).executable
    write_json({"executable": str(executable)}, receipt)
