from crossbf import study

with study.job(snakemake) as job:
    study.fit_design_block(job.plan, snakemake.wildcards.block, job.output.replicates)
