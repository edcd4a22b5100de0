from crossbf.study.cases import open_case
from crossbf.study.files import write_json
from crossbf.study.jobs import logged
from crossbf.study.steps import run_bayesfactor

with logged(snakemake.log[0]):
    case = open_case(snakemake.params.settings, snakemake.input.data)
    write_json(run_bayesfactor(case), snakemake.output.result)
