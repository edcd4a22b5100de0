from crossbf.study.cases import open_case
from crossbf.study.files import write_json, write_table
from crossbf.study.jobs import logged
from crossbf.study.summary import to_records

with logged(snakemake.log[0]):
    case = open_case(snakemake.params.settings, snakemake.input.data)
    if snakemake.params.settings["test"] == "anova":
        write_table(case.result.models, snakemake.output.models)
        write_table(case.result.effects, snakemake.output.effects)
    exact = {"estimates": to_records(case.exact()), "remarks": case.result.remarks}
    write_json(exact, snakemake.output.exact)
