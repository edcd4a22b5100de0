$schema: https://json-schema.org/draft/2020-12/schema
description: A crossbf config. This file is the only home of its defaults.
type: object
additionalProperties: false
required: [analyses]
properties:
  seeds:
    description: a count from 1 to 100,000, or a list of up to 100,000 different seeds
    type: [integer, array]
    minimum: 1
    maximum: 100000
    minItems: 1
    maxItems: 100000
    uniqueItems: true
    items: {type: integer, minimum: 0, maximum: 4294967295}
    default: 50
  block_size: {type: integer, minimum: 1, default: 10}
  output: {type: string, minLength: 1, default: results}
  keep_draws: {type: boolean, default: false}
  analyses:
    description: at least one named analysis
    type: object
    minProperties: 1
    # Each analysis is then checked against the entry of $defs that its `test` names.
    additionalProperties:
      type: object
      properties:
        test: {enum: [anova, ttest, stan], default: anova}

$defs:
  name: &name {type: string, minLength: 1}
  names: &names {type: array, items: *name, uniqueItems: true, default: []}
  positive: &positive {type: number, exclusiveMinimum: 0}
  probability: &probability {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  interval: &interval {type: array, items: {type: number}, minItems: 2, maxItems: 2}
  row: &row {type: integer, minimum: 1}

  sampler: &sampler
    chains: {type: integer, minimum: 1, maximum: 64, default: 4}
    warmup: {type: integer, minimum: 20, maximum: 1000000, default: 300}
    draws: {type: integer, minimum: 20, maximum: 1000000, default: 1000}
    adapt_delta: {<<: *probability, default: 0.8}
    max_treedepth: {type: integer, minimum: 1, maximum: 20, default: 10}

  any_test: &any_test
    test: {type: string}
    routes:
      type: array
      minItems: 1
      uniqueItems: true
      items: {enum: [exact, bridge, savage_dickey, bayesfactor]}
    sampler: {type: object, additionalProperties: false, properties: *sampler, default: {}}
    proposal: {enum: [fitted, normal, warp3], default: fitted}

  source: &source
    simulate:
      type: object
      additionalProperties: false
      required: [n]
      properties:
        n:
          type: [integer, array]
          minimum: 1
          maximum: 10000000
          minItems: 1
          items: {type: integer, minimum: 1, maximum: 10000000}
        means: {type: array, items: {type: number}, minItems: 1}
        effect: {type: [number, array], items: {type: number}, minItems: 1}
        power: *probability
        alpha: {<<: *probability, default: 0.05}
        groups: {type: integer, minimum: 1, maximum: 1000000}
        mean: {type: number, default: 0}
        sd: {<<: *positive, default: 1}
        seed: {type: integer, minimum: -2147483647, maximum: 2147483647, default: 1}
    data: *name
    response: *name
    subject: *name
    levels: {type: object, additionalProperties: {type: array, items: *name}, default: {}}
    wide: {type: boolean, default: false}
    columns:
      type: [array, object]
      items: *name
      minItems: 2
      minProperties: 2
      additionalProperties: {type: array, items: *name}
    sheet: *name
    encoding: *name
    decimal: {enum: [".", ","]}
    header_row: *row
    last_row: *row
    skip_rows: {type: array, items: *row, default: []}
    missing: *names
    missing_labels: {enum: [stop, drop, keep], default: stop}
    similar_labels: {enum: [stop, merge, keep], default: stop}

  anova:
    type: object
    additionalProperties: false
    properties:
      <<: [*any_test, *source]
      between: *names
      within: *names
      effects: {enum: [fixed, random], default: fixed}
      scale:
        type: [number, string, object]
        additionalProperties: {type: [number, string]}
      slopes: {type: boolean, default: true}
      trials: {enum: [average, keep], default: average}
      recipe: {enum: [default, classic], default: default}
      sampler:
        type: object
        additionalProperties: false
        default: {}
        properties:
          <<: *sampler
          # The ANOVA program's coordinates are standardised, which leaves little to adapt.
          warmup: {type: integer, minimum: 20, maximum: 1000000, default: 200}

  ttest:
    type: object
    additionalProperties: false
    properties:
      <<: [*any_test, *source]
      group: *name
      order: {type: array, items: *name, minItems: 2, maxItems: 2, uniqueItems: true}
      paired: {type: boolean, default: false}
      mu: {type: number, default: 0}
      alternative: {enum: [two-sided, greater, less], default: two-sided}
      null_interval: *interval
      scale: {type: [number, string]}
      prior: {enum: [jzs, half_normal], default: jzs}
      sigma_scale: *positive
      beta_0_range: *interval
    if: {properties: {prior: {const: half_normal}}}
    then: {properties: {scale: {default: wide}}}
    else: {properties: {scale: {default: medium}}}

  stan:
    type: object
    additionalProperties: false
    required: [m0, m1]
    properties:
      <<: *any_test
      m0: *name
      m1: *name
      data:
        type: [string, object]
        additionalProperties: false
        properties: {m0: *name, m1: *name}
      sampler:
        type: object
        additionalProperties: false
        default: {}
        properties:
          <<: *sampler
          warmup: {type: integer, minimum: 20, maximum: 1000000, default: 1000}
          draws: {type: integer, minimum: 20, maximum: 1000000, default: 2000}
