# Simulate or read data, fit M0 and M1 over many seeds, run bridge sampling, check the result
# against the exact integral and R's BayesFactor, and report it with a histogram of the seeds.
#
# Each analysis starts with a checkpoint, which reads its files and gives every later job a key:
# a fingerprint of all that the job depends on. The job writes to results/ANALYSIS/work/RULE-KEY/.
from crossbf.bundle import ROOT

# The demo. A config of your own, given with --configfile or to a module, takes its place.
if not workflow.configfiles:

    configfile: ROOT / "config/config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/run.smk"
include: "workflow/rules/common.smk"
include: "workflow/rules/dates.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/reference.smk"
include: "workflow/rules/stan.smk"
include: "workflow/rules/replicates.smk"
include: "workflow/rules/report.smk"


rule all:
    """Run every analysis of the config, and write the report."""
    input:
        rules.write_report.output,
        *for_each_analysis(input_files),
        *for_each_analysis(published_files),


# Snakemake's --until cannot see past a checkpoint, so each step has a target, as all_fit_models.
rule all_plan_fits:
    """Read every analysis's files, and plan its jobs."""
    input:
        *for_each_analysis(plan),


for step in PLANNED:

    rule:
        name:
            f"all_{step}"
        input:
            *for_each_analysis(made_by(step)),


onstart:
    start_run()


onsuccess:
    end_run()


onerror:
    end_run()
