from crossbf import study

with study.job(snakemake) as job:
    study.write_data(
        snakemake.params.task,
        job.output.table,
        job.output.description,
        job.output.plan,
        job.output.stan_data,
    )
