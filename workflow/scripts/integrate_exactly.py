from crossbf import study

with study.job(snakemake) as job:
    study.integrate_exactly(
        job.plan.task,
        snakemake.input.data,
        job.output.estimates,
        job.output.section,
        job.output.files,
    )
