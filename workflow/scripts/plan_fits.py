from crossbf import study

with study.job(snakemake) as job:
    study.plan_fits(snakemake.params.task, job.output.plan, job.output.stan_data)
