rule compile_model:
    """Compile a Stan program into the cache, once for all the analyses that use it."""
    output:
        program="<results>/_run/work/compile_model-{key}/program.json",
    log:
        "<results>/_run/logs/compile_model-{key}.log",
    priority: 2
    localrule: True
    conda:
        ENVIRONMENT
    params:
        task=lambda wildcards: PLAN_WITH_PROGRAM[wildcards.key].task,
        plan=lambda wildcards: PLAN_WITH_PROGRAM[wildcards.key],
    script:
        "../scripts/compile_model.py"


rule fit_models:
    """Sample from the posteriors of M0 and M1 in Stan, for one block of seeds."""
    input:
        plan=plan,
        programs=programs_unless("fit_models", "bridge_sample"),
    output:
        draws=temp_unless_kept(
            directory("<results>/{analysis}/work/fit_models-{key}-{block}/draws")
        ),
    log:
        "<results>/{analysis}/logs/fit_models-{key}-{block}.log",
    group:
        "seeds_{key}"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=megabytes("fit_models"),
        runtime=minutes("fit_models"),
    script:
        "../scripts/fit_models.py"


rule bridge_sample:
    """Estimate each seed's Bayes factor by bridge sampling and, where it applies, Savage-Dickey."""
    input:
        draws=draws,
        plan=plan,
        programs=programs_unless("bridge_sample"),
    output:
        estimates="<results>/{analysis}/work/bridge_sample-{key}-{method}-{block}/estimates.csv",
        first_seed=directory(
            "<results>/{analysis}/work/bridge_sample-{key}-{method}-{block}/first_seed"
        ),
    log:
        "<results>/{analysis}/logs/bridge_sample-{key}-{method}-{block}.log",
    # It goes before further fits, so that draws do not pile up.
    priority: 1
    group:
        "seeds_{key}"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=megabytes("bridge_sample"),
        runtime=minutes("bridge_sample"),
    script:
        "../scripts/bridge_sample.py"
