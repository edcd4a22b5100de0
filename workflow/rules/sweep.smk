rule compile_program:
    input:
        source=lambda wildcards: list(map(ancient, source_files(study.programs[wildcards.key]))),
    output:
        record="results/_run/programs/{key}.json",
    log:
        "results/_run/logs/compile-{key}.log",
    priority: 2
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: needs.COMPILE_MEMORY * attempt,
        runtime=lambda wildcards, attempt: needs.COMPILE_MINUTES * attempt,
    params:
        program=lambda wildcards: {"path": str(study.programs[wildcards.key])},
    script:
        "../scripts/compile_program.py"


# A job is a block of seeds, since starting Python costs more than a seed of a built-in model.
rule fit_block:
    input:
        data=data_table,
        plan="results/{analysis}/work/plan.json",
        programs=compiled_programs,
    output:
        estimates="results/{analysis}/work/blocks/{block}.csv",
    log:
        "results/{analysis}/logs/fit_block-{block}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=fit_memory,
        runtime=fit_minutes,
    params:
        settings=of(fit_settings),
        routes=of(study.sampled_routes),
        seeds=block_seeds,
        keep_draws=study.config["keep_draws"],
        code=code_hash("fit"),
    script:
        "../scripts/fit_block.py"


use rule fit_block as fit_first_block with:
    output:
        estimates="results/{analysis}/work/blocks/1.csv",
        draws="results/{analysis}/work/draws.npz",
        posterior=report(
            "results/{analysis}/posterior.csv",
            caption="../report/draws.rst",
            category="{analysis}",
        ),
    log:
        "results/{analysis}/logs/fit_block-1.log",
    priority: 1


ruleorder: fit_first_block > fit_block
