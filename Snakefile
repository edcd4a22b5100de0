# A job leaves one archive in results/NAME/work/, named by the fingerprint of all that it depends on.
# No rule has a published file as its output, since Snakemake deletes those before a job starts.
# They are put in place when the run ends: see src/crossbf/study/publish.py.


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/jobs.smk"
include: "workflow/rules/published.smk"


rule all:
    default_target: True
    input:
        TARGETS,


onstart:
    start_run()


onsuccess:
    end_run(succeeded=True)


onerror:
    end_run(succeeded=False)
