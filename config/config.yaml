# The demo. A config of your own replaces it: see docs/configuration.md.
seeds: 50 # each is a fresh fit of M0 and M1 in Stan

analyses:
  # Two groups whose difference a t-test detects with 80% power.
  simulated:
    simulate: &two_groups {means: [100, 83.4773694726], sd: 20, n: 24, seed: 277}
    effects: random # a prior scale of 1; the default, fixed, has 0.5

  # Words recalled at three presentation rates (Loftus and Masson 1994), taken as between subjects.
  recall:
    data: config/recall.csv
    response: Score
    between: [Rate]
    effects: random

  simulated_ttest:
    test: ttest
    simulate: *two_groups
