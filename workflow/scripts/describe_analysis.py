from pathlib import Path

from crossbf.report.section import write_section
from crossbf.study.cases import open_case
from crossbf.study.files import read_json, write_json
from crossbf.study.jobs import logged
from crossbf.study.summary import from_records

with logged(snakemake.log[0]):
    case = open_case(snakemake.params.settings, snakemake.input.data)
    exact = read_json(snakemake.input.exact[0])
    headline = from_records(exact["estimates"])[0]
    section = write_section(case, headline, exact["remarks"], Path(snakemake.output.data).parent)
    write_json(section, snakemake.output.section)
