from crossbf import study

with study.job(snakemake) as job:
    study.aggregate_estimates(
        job.plan,
        dict(snakemake.input.items()),
        snakemake.input.seeds,
        job.output.estimates,
        job.output.summary,
    )
