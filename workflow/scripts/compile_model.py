from crossbf import study

with study.job(snakemake) as job:
    study.compile_model(snakemake.params.plan, snakemake.wildcards.key, job.output.program)
