# ./run config/examples/turtles.yaml
# Does a turtle's survival depend on its clutch, given its weight? Sinharay and Stern (2005)
# give BF01 = 1.273, for data of Janzen, Tucker and Paukstis (2000).
seeds: 10
block_size: 1

analyses:
  turtles:
    test: stan
    m0: config/examples/turtles_m0.stan
    m1: config/examples/turtles_m1.stan
    data: example-data/turtles.json
