# Snakemake reads this profile on every run, and lets it override the one that --profile names.
cores: all
keep-going: true  # one analysis's failure leaves the others complete
rerun-incomplete: true
scheduler: greedy  # the default solver costs more than it saves on many equal jobs
