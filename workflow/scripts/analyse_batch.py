from crossbf import study

with study.job(snakemake) as job:
    study.analyse_batch(job.run, int(snakemake.wildcards.batch))
