# The classic recipe (Zhengxiao Wei, "Bayes Factor for One-Way ANOVA", part three, 2023).
# It bounds mu, so it centres on 15.4455 and not on anovaBF's 15.5764: see docs/methods.md.
seeds: 50
block_size: 5

analyses:
  simulated:
    simulate: {means: [100, 83.4773694726], sd: 20, n: 24, seed: 277}
    effects: random
    recipe: classic
    sampler: {chains: 4, warmup: 10000, draws: 40000}
    proposal: normal
