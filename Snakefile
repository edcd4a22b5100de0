# Paths: an analysis's results are in results/NAME/, with its job logs in logs/ and what only
# later jobs read in work/. What belongs to no single analysis is in results/_run/.


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/console.smk"


rule all:
    default_target: True
    input:
        every_result,


include: "workflow/rules/exact.smk"
include: "workflow/rules/sweep.smk"
include: "workflow/rules/crosscheck.smk"
include: "workflow/rules/report.smk"


onstart:
    announce_start()


onsuccess:
    announce_results()


onerror:
    announce_failures()
