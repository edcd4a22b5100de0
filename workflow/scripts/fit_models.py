from crossbf import study

with study.job(snakemake, tool="stan") as job:
    study.fit_models(job.plan, snakemake.wildcards.block, job.output.draws)
