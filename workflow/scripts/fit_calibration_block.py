from crossbf import study

with study.job(snakemake, tool="stan") as job:
    study.fit_calibration_block(job.plan, snakemake.wildcards.block, job.output.replicates)
