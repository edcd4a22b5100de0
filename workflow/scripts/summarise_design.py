from crossbf import study

with study.job(snakemake) as job:
    study.summarise_design(job.plan, snakemake.input.blocks, job.output.section, job.output.files)
