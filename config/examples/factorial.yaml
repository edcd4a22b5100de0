# ./run config/examples/factorial.yaml
seeds: 20

analyses:
  # Two between factors: tooth growth in guinea pigs (Crampton 1947).
  tooth_growth:
    data: example-data/ToothGrowth.csv
    response: len
    between: [supp, dose]

  # Two within factors: time to solve puzzles (Hays 1994). Subjects may differ in both effects.
  puzzles:
    data: example-data/puzzles.csv
    response: RT
    within: [shape, color]
    subject: ID

  # The same under anovaBF's model, in which they may not.
  puzzles_without_slopes:
    data: example-data/puzzles.csv
    response: RT
    within: [shape, color]
    subject: ID
    slopes: false
