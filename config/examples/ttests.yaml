# ./run config/examples/ttests.yaml
seeds: 20

analyses:
  # Extra sleep under two drugs (Cushny and Peebles 1905): is it greater under the second?
  sleep:
    test: ttest
    data: example-data/sleep.csv
    response: extra
    group: group
    subject: ID
    order: [2, 1]
    alternative: greater

  # The model of crossbf.savage_dickey_t_test, which R does not have.
  half_normal:
    test: ttest
    simulate: {power: 0.8, mean: 100, sd: 20, n: 24, seed: 277}
    prior: half_normal

  # The data point firmly the other way. R cannot reach so small a tail, and its row says so.
  wrong_direction:
    test: ttest
    simulate: {effect: 1.5, n: 100}
    alternative: less
