rule run_bayesfactor:
    input:
        data=data_table,
    output:
        result="results/{analysis}/work/bayesfactor.json",
    log:
        "results/{analysis}/logs/run_bayesfactor.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=table_memory,
        runtime=table_minutes,
    params:
        settings=of(lambda name: without(study.analyses[name], "sampler", "proposal")),
        code=code_hash("r"),
    script:
        "../scripts/run_bayesfactor.py"


rule judge_routes:
    input:
        plan="results/{analysis}/work/plan.json",
        exact=exact_values,
        bayesfactor=r_values,
        blocks=blocks,
    output:
        estimates="results/{analysis}/estimates.csv",
        summary="results/{analysis}/summary.csv",
    log:
        "results/{analysis}/logs/judge_routes.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: needs.summary_memory(len(study.seeds)) * attempt,
        runtime=lambda wildcards, attempt: needs.SUMMARY_MINUTES * attempt,
    params:
        settings=of(study.analyses.get),
        missing=of(lambda name: missing_tools(study.analyses[name])),
        code=code_hash("summary"),
    script:
        "../scripts/judge_routes.py"


# It comes last and has no other output, so a disagreement fails the run and costs no result.
rule check_verdicts:
    input:
        summary="results/summary.csv",
    output:
        stamp="results/_run/agreed.txt",
    log:
        "results/_run/logs/check_verdicts.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=needs.summary_memory(0),
        runtime=needs.SUMMARY_MINUTES,
    script:
        "../scripts/check_verdicts.py"
