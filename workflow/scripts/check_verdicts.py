from crossbf.errors import CrossbfError
from crossbf.study.files import write_text
from crossbf.study.jobs import logged
from crossbf.study.summary import disagreements, read_summary

with logged(snakemake.log[0]):
    if found := disagreements(read_summary(snakemake.input.summary)):
        raise CrossbfError("\n".join(found))
    write_text("No audit disagrees.\n", snakemake.output.stamp)
