rule prepare_data:
    input:
        source=of(
            lambda name: [ancient(f) for f in data_files(study.analyses[name]) if f.is_file()]
        ),
    output:
        plan="results/{analysis}/work/plan.json",
        data="results/{analysis}/data.csv",
    log:
        "results/{analysis}/logs/prepare_data.log",
    wildcard_constraints:
        analysis=one_of(study.named("anova", "ttest")),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=table_memory,
        runtime=table_minutes,
    params:
        settings=of(study.model_settings),
        contents=of(study.input_hashes),
        code=code_hash("data"),
    script:
        "../scripts/prepare_data.py"


use rule prepare_data as prepare_programs with:
    output:
        plan="results/{analysis}/work/plan.json",
    wildcard_constraints:
        analysis=one_of(study.named("stan")),


rule integrate_ttest:
    input:
        data=data_table,
    output:
        exact="results/{analysis}/work/exact.json",
    log:
        "results/{analysis}/logs/integrate.log",
    wildcard_constraints:
        analysis=one_of(study.named("ttest")),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=table_memory,
        runtime=table_minutes,
    params:
        settings=of(study.model_settings),
        code=code_hash("exact"),
    script:
        "../scripts/integrate.py"


use rule integrate_ttest as integrate_anova with:
    output:
        exact="results/{analysis}/work/exact.json",
        models=report(
            "results/{analysis}/models.csv", caption="../report/models.rst", category="{analysis}"
        ),
        effects=report(
            "results/{analysis}/effects.csv",
            caption="../report/effects.rst",
            category="{analysis}",
        ),
    wildcard_constraints:
        analysis=one_of(study.named("anova")),
