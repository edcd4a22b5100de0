from crossbf.study.files import write_json
from crossbf.study.jobs import logged
from crossbf.study.steps import prepare

with logged(snakemake.log[0]):
    plan = prepare(snakemake.params.settings, snakemake.output.get("data"))
    write_json(plan, snakemake.output.plan)
