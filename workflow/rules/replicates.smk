rule fit_design_block:
    """Simulate a block of studies from a design, and compute each one's Bayes factors."""
    input:
        plan=plan,
    output:
        replicates="<results>/{analysis}/work/fit_design_block-{key}-{block}/replicates.csv",
    log:
        "<results>/{analysis}/logs/fit_design_block-{key}-{block}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=megabytes("fit_design_block"),
        runtime=minutes("fit_design_block"),
    script:
        "../scripts/fit_design_block.py"


rule summarise_design:
    """Give a design's chances of compelling and of misleading evidence."""
    input:
        plan=plan,
        blocks=made_by("fit_design_block"),
    output:
        section="<results>/{analysis}/work/summarise_design-{key}/section.json",
        files=shown_folder("<results>/{analysis}/work/summarise_design-{key}/publish"),
    log:
        "<results>/{analysis}/logs/summarise_design-{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        captions=captions,
    script:
        "../scripts/summarise_design.py"


rule fit_calibration_block:
    """Simulate a block of data sets from M0 and M1, and bridge both models to each."""
    input:
        plan=plan,
        programs=programs_unless("fit_calibration_block"),
    output:
        replicates="<results>/{analysis}/work/fit_calibration_block-{key}-{block}/replicates.csv",
    log:
        "<results>/{analysis}/logs/fit_calibration_block-{key}-{block}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=megabytes("fit_calibration_block"),
        runtime=minutes("fit_calibration_block"),
    script:
        "../scripts/fit_calibration_block.py"


rule judge_calibration:
    """Test whether those Bayes factors tell the two models apart as often as they claim."""
    input:
        plan=plan,
        blocks=made_by("fit_calibration_block"),
    output:
        estimates="<results>/{analysis}/work/judge_calibration-{key}/estimates.csv",
        replicates=shown("<results>/{analysis}/work/judge_calibration-{key}/publish/replicates.csv"),
        figure=shown("<results>/{analysis}/work/judge_calibration-{key}/publish/calibration.png"),
        figure_pdf="<results>/{analysis}/work/judge_calibration-{key}/publish/calibration.pdf",
    log:
        "<results>/{analysis}/logs/judge_calibration-{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/judge_calibration.py"
