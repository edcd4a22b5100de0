rule aggregate_estimates:
    """Pool the seeds, and judge each route's Bayes factor against the exact one."""
    input:
        plan=plan,
        programs=programs_used,
        seeds=made_by("bridge_sample", "estimates"),
        exact=made_by("integrate_exactly", "estimates"),
        bayesfactor=made_by("run_bayesfactor", "estimates"),
        calibration=made_by("judge_calibration", "estimates"),
    output:
        estimates=shown("<results>/{analysis}/work/aggregate_estimates-{key}/publish/estimates.csv"),
        summary=shown("<results>/{analysis}/work/aggregate_estimates-{key}/publish/summary.csv"),
    log:
        "<results>/{analysis}/logs/aggregate_estimates-{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/aggregate_estimates.py"


rule plot_histogram:
    """Draw the seeds' Bayes factors around the exact one, and the first seed's chains."""
    input:
        plan=plan,
        data=analysed_data,
        estimates=made_by("aggregate_estimates", "estimates"),
        summary=made_by("aggregate_estimates", "summary"),
        first_seed=first_seed,
    output:
        histogram=shown("<results>/{analysis}/work/plot_histogram-{key}/publish/histogram.png"),
        histogram_pdf="<results>/{analysis}/work/plot_histogram-{key}/publish/histogram.pdf",
        trace=shown("<results>/{analysis}/work/plot_histogram-{key}/publish/trace.png"),
        trace_pdf="<results>/{analysis}/work/plot_histogram-{key}/publish/trace.pdf",
        posterior=shown("<results>/{analysis}/work/plot_histogram-{key}/publish/posterior.csv"),
    log:
        "<results>/{analysis}/logs/plot_histogram-{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/plot_histogram.py"


# The outputs of the next two rules are marked update(), or Snakemake would delete them first. So
# the last results stand until the new ones are whole, and a file that a user edited is refused.
rule write_report:
    """Write the pages and the tables for a paper, and publish every analysis's files together."""
    input:
        *for_each_analysis(results_of),
        rerun_outdated_report,
    output:
        page=update("<results>/report.html"),
        word=update("<results>/tables.docx"),
        latex=update("<results>/tables.tex"),
        summary=update("<results>/summary.csv"),
        provenance=update("<results>/provenance.json"),
    log:
        "<results>/_run/logs/write_report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        run=RUN,
    script:
        "../scripts/write_report.py"


rule publish_file:
    """Publish one analysis's file on its own, when a target or another rule asks for it."""
    input:
        rerun_outdated_file,
        plan=plan,
        source=source_of_file,
    output:
        file=update("<results>/{analysis}/{file}"),
    log:
        "<results>/{analysis}/logs/publish_file-{file}.log",
    wildcard_constraints:
        file=r"draws/seed-\d+/[\w-]+\.csv|\w+\.(csv|png|pdf|html|docx|tex|json)",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        run=RUN,
    script:
        "../scripts/publish_file.py"
