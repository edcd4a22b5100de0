from crossbf.report.sweep_figures import plot_histogram, plot_traces
from crossbf.study.draws import load_draws
from crossbf.study.estimates import read_estimates
from crossbf.study.jobs import logged
from crossbf.study.summary import read_summary

with logged(snakemake.log[0]):
    estimates = read_estimates(snakemake.input.estimates)
    summary = read_summary(snakemake.input.summary)
    plot_histogram(estimates, summary, snakemake.params.classic, snakemake.output.histogram)
    plot_traces(load_draws(snakemake.input.draws), summary, snakemake.output.trace)
