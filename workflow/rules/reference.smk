localrules:
    integrate_exactly,
    run_bayesfactor,
    analyse_batch,


rule integrate_exactly:
    """Compute the exact Bayes factors, with their tables, their figures and the paragraph."""
    input:
        data=analysed_data,
    output:
        estimates="<results>/{analysis}/work/integrate_exactly-{key}/estimates.csv",
        section="<results>/{analysis}/work/integrate_exactly-{key}/section.json",
        files=shown_folder("<results>/{analysis}/work/integrate_exactly-{key}/publish"),
    log:
        "<results>/{analysis}/logs/integrate_exactly-{key}.log",
    conda:
        ENVIRONMENT
    params:
        captions=captions,
    script:
        "../scripts/integrate_exactly.py"


rule run_bayesfactor:
    """Compute the same Bayes factors with R's BayesFactor, such as anovaBF, through rpy2."""
    input:
        data=analysed_data,
    output:
        estimates="<results>/{analysis}/work/run_bayesfactor-{key}/estimates.csv",
    log:
        "<results>/{analysis}/logs/run_bayesfactor-{key}.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/run_bayesfactor.py"


rule analyse_batch:
    """Do the jobs of many analyses that have no audit in one process, to save its start."""
    input:
        outdated=if_batch_is_outdated,
    output:
        done=temp(touch("<results>/_run/work/analyse_batch-{batch}.done")),
    log:
        "<results>/_run/logs/analyse_batch-{batch}.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/analyse_batch.py"
