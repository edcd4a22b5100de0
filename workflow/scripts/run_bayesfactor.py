from crossbf import study

with study.job(snakemake, tool="r") as job:
    study.run_bayesfactor(job.plan.task, snakemake.input.data, job.output.estimates)
