# ./run config/examples/calibration.yaml
# Is the gain in sleep positive (Cushny and Peebles 1905)? And are these programs' Bayes factors right?
seeds: 10

analyses:
  sleep:
    test: stan
    m0: config/examples/calibration/null.stan
    m1: config/examples/calibration/effect.stan
    data: config/examples/calibration/data.json
    sampler: {warmup: 300, draws: 1000}
    replicates: 200
    simulate:
      m0: config/examples/calibration/simulate_null.stan
      m1: config/examples/calibration/simulate_effect.stan
