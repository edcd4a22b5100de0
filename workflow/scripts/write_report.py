from crossbf import study

with study.logged(snakemake):
    study.write_report(snakemake.params.run, failures={})
