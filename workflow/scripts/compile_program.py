from pathlib import Path

from crossbf.backends.stan_compile import cmdstan_version, compile_program
from crossbf.study.files import write_json
from crossbf.study.jobs import logged

with logged(snakemake.log[0]):
    program = compile_program(Path(snakemake.params.program["path"]))
    record = {"program": program.source.name, "versions": {"CmdStan": cmdstan_version()}}
    write_json(record, snakemake.output.record)
