# What each rule runs is in src/crossbf/study/jobs.py, and what it needs in plan.py:
#
#   integrate ──────────┐
#   run_bayesfactor ────┤
#   compile_program     ├─ judge_routes ─ plot_sweep
#     ├─ fit_block x N ─┤
#     └─ fit_calibration_block x N ─ judge_calibration
#
#   fit_design_block x N ─ summarise_design
#
# Only blocks go to a cluster. A block is a job since Python starts slower than a seed runs.
for step in STEPS:

    rule:
        name:
            step
        input:
            needs(step),
        output:
            f"{{folder}}/work/{step}-{{key}}.zip",
        log:
            f"{{folder}}/logs/{step}-{{key}}.log",
        priority: {"compile_program": 2, "fit_first_block": 1}.get(step, 0)
        localrule: not step.startswith("fit_")
        conda:
            Path(workflow.basedir) / "environment.yml"
        threads: 1
        resources:
            mem_mb=megabytes(step),
            runtime=minutes(step),
        run:
            if workflow.is_main_process and output[0] in run.own:
                run.do(output[0])
            else:
                # Descriptor 3 stays on the terminal, for the progress of long work.
                shell("{sys.executable:q} -Pm crossbf.study.jobs {output:q} 3>&2 >{log:q} 2>&1")


rule request_publishing:
    output:
        touch("{folder}/work/request-{key}"),
    localrule: True
