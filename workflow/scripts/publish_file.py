from crossbf import study

with study.logged(snakemake):
    study.publish_file(
        snakemake.params.run,
        snakemake.wildcards.analysis,
        snakemake.wildcards.file,
        snakemake.input.source,
    )
