from crossbf.study.estimates import join_blocks, read_estimates
from crossbf.study.files import read_json, write_table
from crossbf.study.jobs import logged
from crossbf.study.steps import judge_routes

with logged(snakemake.log[0]):
    join_blocks(snakemake.input.blocks, snakemake.output.estimates)
    summary = judge_routes(
        snakemake.wildcards.analysis,
        snakemake.params.settings,
        read_json(snakemake.input.plan),
        exact=[row for file in snakemake.input.exact for row in read_json(file)["estimates"]],
        r=[row for file in snakemake.input.bayesfactor for row in read_json(file)["estimates"]],
        seeds=read_estimates(snakemake.output.estimates),
        missing=snakemake.params.missing,
    )
    write_table(summary, snakemake.output.summary)
