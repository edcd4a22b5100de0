from crossbf.report.finish import finish_study
from crossbf.study.jobs import logged
from crossbf.study.layout import Study

with logged(snakemake.log[0]):
    finish_study(Study(snakemake.params.study), snakemake.params.command, failures={})
