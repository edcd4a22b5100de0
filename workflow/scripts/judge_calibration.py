from crossbf import study

with study.job(snakemake) as job:
    study.judge_calibration(
        job.plan,
        snakemake.input.blocks,
        job.output.estimates,
        job.output.replicates,
        job.output.figure,
    )
