# ./run config/examples/classic_versions.yaml
# Two ways to write the classic recipe's M1. Both have the exact BF10 15.4455.
seeds: 10
block_size: 5

analyses:
  standardised_effects: &classic
    test: stan
    m0: src/crossbf/backends/programs/classic_m0.stan
    m1: src/crossbf/backends/programs/classic_m1.stan
    data: example-data/simulated.json
    sampler: {draws: 10000}

  raw_effects:
    <<: *classic
    m1: config/examples/classic_m1_raw.stan
