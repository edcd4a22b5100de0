from crossbf import study

with study.job(snakemake) as job:
    study.plot_histogram(
        job.plan.task,
        snakemake.input.data,
        *snakemake.input.estimates,
        *snakemake.input.summary,
        *snakemake.input.first_seed,
        job.output.histogram.parent,
    )
