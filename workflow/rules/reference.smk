rule integrate_exactly:
    """Compute the exact Bayes factors, with their tables, their figures and the paragraph."""
    input:
        plan=plan,
        data=analysed_data,
    output:
        estimates="<results>/{analysis}/work/integrate_exactly-{key}/estimates.csv",
        section="<results>/{analysis}/work/integrate_exactly-{key}/section.json",
        files=shown_folder("<results>/{analysis}/work/integrate_exactly-{key}/publish"),
    log:
        "<results>/{analysis}/logs/integrate_exactly-{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        captions=captions,
    script:
        "../scripts/integrate_exactly.py"


rule run_bayesfactor:
    """Compute the same Bayes factors with R's BayesFactor, such as anovaBF, through rpy2."""
    input:
        plan=plan,
        data=analysed_data,
    output:
        estimates="<results>/{analysis}/work/run_bayesfactor-{key}/estimates.csv",
    log:
        "<results>/{analysis}/logs/run_bayesfactor-{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/run_bayesfactor.py"
