import shutil

from crossbf import study

with study.job(snakemake, tool="stan") as job:
    study.bridge_sample(
        job.plan,
        snakemake.wildcards.block,
        snakemake.input.draws,
        job.output.estimates,
        job.output.first_seed,
    )

# Snakemake keeps every temp() file while any checkpoint is due, even one that has failed.
if not job.plan.task.repeats["keep_draws"]:
    shutil.rmtree(snakemake.input.draws)
