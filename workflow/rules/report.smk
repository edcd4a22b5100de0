SECTION = {
    "section": "results/{analysis}/work/section.json",
    **figure("data"),
    **figure("residuals"),
    **figure("prior_scale"),
    **figure("sequential"),
    **figure("posterior"),
}


rule describe_analysis:
    input:
        data=data_table,
        exact=exact_values,
    output:
        **SECTION,
    log:
        "results/{analysis}/logs/describe_analysis.log",
    wildcard_constraints:
        analysis=one_of(name for name in study.analyses if not study.has_interactions(name)),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=table_memory,
        runtime=table_minutes,
    params:
        settings=of(study.model_settings),
        code=code_hash("report"),
    script:
        "../scripts/describe_analysis.py"


use rule describe_analysis as describe_factorial with:
    output:
        **SECTION,
        **figure("interaction"),
    wildcard_constraints:
        analysis=one_of(filter(study.has_interactions, study.analyses)),


rule plot_sweep:
    input:
        estimates="results/{analysis}/estimates.csv",
        summary="results/{analysis}/summary.csv",
        draws="results/{analysis}/work/draws.npz",
    output:
        **figure("histogram"),
        **figure("trace"),
    log:
        "results/{analysis}/logs/plot_sweep.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: needs.summary_memory(len(study.seeds)) * attempt,
        runtime=lambda wildcards, attempt: needs.SUMMARY_MINUTES * attempt,
    params:
        classic=of(lambda name: study.analyses[name].get("recipe") == "classic"),
        code=code_hash("report"),
    script:
        "../scripts/plot_sweep.py"


rule write_report:
    input:
        results=all_analysis_results,
    output:
        summary=report("results/summary.csv", caption="../report/summary.rst", category="Summary"),
        provenance="results/provenance.json",
        page="results/report.html",
        stamp=touch(COMPLETE),
    log:
        "results/_run/logs/write_report.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: needs.summary_memory(len(study.seeds)) * attempt,
        runtime=lambda wildcards, attempt: needs.SUMMARY_MINUTES * attempt,
    params:
        study=lambda wildcards: study.config,
        command=lambda wildcards: COMMAND,
        code=code_hash("report"),
    script:
        "../scripts/write_report.py"
