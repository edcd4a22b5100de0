# Written by: python -m crossbf.study.config
additionalProperties: false
description: "A whole config: its analyses, and how often each is fitted."
required: ["analyses"]
title: "Config"
type: "object"
properties:
  seeds: {"default": 50, "description": "a count, or a list of seeds", "oneOf": [{"ge": 1, "le": 100000, "type": "integer"}, {"items": {"ge": 0, "lt": 4294967296, "type": "integer"}, "maxItems": 100000, "minItems": 1, "type": "array"}], "title": "Seeds"}
  block_size: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "seeds or replicates a job; else by their cost", "title": "Block Size"}
  keep_draws: {"default": false, "description": "keep CmdStan's files for every seed", "title": "Keep Draws", "type": "boolean"}
  output: {"default": "results", "description": "the folder for results", "minLength": 1, "title": "Output", "type": "string"}
  analyses: {"additionalProperties": {"anyOf": [{"$ref": "#/$defs/AnovaSettings"}, {"$ref": "#/$defs/TTestSettings"}, {"$ref": "#/$defs/StanSettings"}, {"$ref": "#/$defs/CorrelationSettings"}, {"$ref": "#/$defs/RegressionSettings"}, {"$ref": "#/$defs/GlmSettings"}, {"$ref": "#/$defs/CorrelationsSettings"}, {"$ref": "#/$defs/ProportionSettings"}, {"$ref": "#/$defs/ContingencySettings"}, {"$ref": "#/$defs/MetaSettings"}, {"$ref": "#/$defs/PublishedF"}, {"$ref": "#/$defs/PublishedGroups"}, {"$ref": "#/$defs/PublishedT"}, {"$ref": "#/$defs/PublishedMeans"}, {"$ref": "#/$defs/PublishedR"}, {"$ref": "#/$defs/PublishedFit"}]}, "description": "by name", "minProperties": 1, "title": "Analyses", "type": "object"}
$defs:
  AnovaSettings:
    additionalProperties: false
    description: "An ANOVA of a file's columns, or of simulated data."
    title: "AnovaSettings"
    type: "object"
    properties:
      test: {"const": "anova", "default": "anova", "title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/LinearSampler", "default": {"chains": 4, "warmup": 200, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      replicates: {"anyOf": [{"ge": 1, "le": 100000, "type": "integer"}, {"type": "null"}], "default": null, "description": "simulate it this often", "title": "Replicates"}
      threshold: {"default": [10.0], "description": "of compelling evidence in a replicate; or two, for and against", "items": {"gt": 1, "type": "number"}, "maxItems": 2, "minItems": 1, "title": "Threshold", "type": "array"}
      subject: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says whose row it is", "title": "Subject"}
      levels: {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "default": {}, "description": "the order of a factor's levels: Time=pre,post", "propertyNames": {"minLength": 1}, "title": "Levels", "type": "object"}
      simulate: {"anyOf": [{"$ref": "#/$defs/Simulation"}, {"type": "null"}], "default": null, "description": "a design to simulate, in place of a file"}
      response: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "the column of measurements, or several", "title": "Response"}
      wide: {"default": false, "description": "the file has a column for each level", "title": "Wide", "type": "boolean"}
      columns: {"anyOf": [{"oneOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 2, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "minProperties": 2, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "a wide file's columns to use", "title": "Columns"}
      effects: {"default": "fixed", "description": "random widens the default scale from 0.5 to 1", "enum": ["fixed", "random"], "title": "Effects", "type": "string"}
      scale: {"anyOf": [{"oneOf": [{"anyOf": [{"type": "number"}, {"type": "string"}]}, {"additionalProperties": {"anyOf": [{"type": "number"}, {"type": "string"}]}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the priors' width, or by term: A=0.5 A:B=wide", "title": "Scale"}
      errors: {"default": "auto", "description": "auto reports the classical test, unless the robust one differs", "enum": ["auto", "classical", "robust"], "title": "Errors", "type": "string"}
      variances: {"default": "equal", "description": "whether independent groups share their variance", "enum": ["equal", "unequal"], "title": "Variances", "type": "string"}
      hypotheses: {"default": [], "description": "predictions of levels or slopes: 'low < medium = high', 'age > 0'", "items": {"minLength": 1, "type": "string"}, "title": "Hypotheses", "type": "array"}
      simple_effects: {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "default": {}, "description": "test A at each level of B, or at values of it", "propertyNames": {"minLength": 1}, "title": "Simple Effects", "type": "object"}
      at: {"additionalProperties": {"items": {"type": "number"}, "type": "array"}, "default": {}, "description": "a moderator's values, if not its mean and an SD to each side", "propertyNames": {"minLength": 1}, "title": "At", "type": "object"}
      means: {"default": [], "description": "estimate the means of a factor, or of A:B", "items": {"minLength": 1, "type": "string"}, "title": "Means", "type": "array"}
      posthoc: {"default": [], "description": "compare each pair of levels of A, or of A:B", "items": {"minLength": 1, "type": "string"}, "title": "Posthoc", "type": "array"}
      between: {"default": [], "description": "factors on which subjects differ", "items": {"minLength": 1, "type": "string"}, "title": "Between", "type": "array"}
      within: {"default": [], "description": "factors that vary within a subject", "items": {"minLength": 1, "type": "string"}, "title": "Within", "type": "array"}
      covariates: {"default": [], "description": "measurements to adjust for", "items": {"minLength": 1, "type": "string"}, "maxItems": 20, "title": "Covariates", "type": "array"}
      item: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column of stimuli, such as words", "title": "Item"}
      x_axis: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the factor along the interaction plot's x axis", "title": "X Axis"}
      slopes: {"default": true, "description": "false gives anovaBF's model", "title": "Slopes", "type": "boolean"}
      inclusion: {"default": false, "description": "give JASP's tables and covariates' tests, even if slow", "title": "Inclusion", "type": "boolean"}
      categorical: {"default": [], "description": "factors that look like measurements", "items": {"minLength": 1, "type": "string"}, "title": "Categorical", "type": "array"}
      incomplete: {"default": "keep", "description": "what to do with subjects who lack a cell; JASP drops them", "enum": ["keep", "drop"], "title": "Incomplete", "type": "string"}
      trials: {"default": "average", "description": "what to do with several rows in a subject's cell", "enum": ["average", "keep"], "title": "Trials", "type": "string"}
      continuous: {"default": [], "description": "columns that get a slope, though they look like categories", "items": {"minLength": 1, "type": "string"}, "title": "Continuous", "type": "array"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
      recipe: {"default": "default", "description": "classic bounds the mean", "enum": ["default", "classic"], "title": "Recipe", "type": "string"}
  ContingencySettings:
    additionalProperties: false
    description: "A table of two of a file's columns, or a typed one."
    title: "ContingencySettings"
    type: "object"
    properties:
      test: {"const": "contingency", "default": "contingency", "title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      errors: {"default": "auto", "description": "auto reports the classical test, unless the robust one differs", "enum": ["auto", "classical", "robust"], "title": "Errors", "type": "string"}
      rows: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column whose values are the table's rows", "title": "Rows"}
      columns: {"default": [], "description": "the one whose values are its columns; or several that hold counts", "items": {"minLength": 1, "type": "string"}, "title": "Columns", "type": "array"}
      fixed: {"default": "rows", "description": "the totals that the design set", "enum": ["rows", "columns", "total", "none", "both"], "title": "Fixed", "type": "string"}
      concentration: {"default": 1, "description": "the prior's concentration: a higher one expects a weaker association", "maximum": 1000000.0, "minimum": 1, "title": "Concentration", "type": "number"}
      alternative: {"default": "two-sided", "description": "a 2 x 2 table's odds ratio, compared with 1", "enum": ["two-sided", "greater", "less"], "title": "Alternative", "type": "string"}
      paired: {"default": false, "description": "rows and columns are two occasions: did the share change?", "title": "Paired", "type": "boolean"}
      equivalence: {"anyOf": [{"items": {"type": "number"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "an interval null for the risk difference, as shares", "title": "Equivalence"}
      levels: {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "default": {}, "description": "the order of the categories: Arm=drug,placebo", "propertyNames": {"minLength": 1}, "title": "Levels", "type": "object"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
      wide: {"default": false, "description": "the file is a finished table, with a column a category", "title": "Wide", "type": "boolean"}
      table: {"anyOf": [{"oneOf": [{"items": {"items": {"type": "number"}, "type": "array"}, "type": "array"}, {"additionalProperties": {"additionalProperties": {"type": "number"}, "propertyNames": {"minLength": 1}, "type": "object"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the counts, row by row", "title": "Table"}
  CorrelationSettings:
    additionalProperties: false
    required: ["data", "columns"]
    title: "CorrelationSettings"
    type: "object"
    properties:
      test: {"const": "correlation", "default": "correlation", "title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}], "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      alternative: {"default": "two-sided", "description": "the sign of the correlation under M1", "enum": ["two-sided", "greater", "less"], "title": "Alternative", "type": "string"}
      scale: {"anyOf": [{"type": "number"}, {"type": "string"}], "default": "medium", "description": "the prior's width: medium, wide, ultrawide or a number", "title": "Scale"}
      errors: {"default": "auto", "description": "auto reports the classical test, unless the robust one differs", "enum": ["auto", "classical", "robust"], "title": "Errors", "type": "string"}
      method: {"default": "pearson", "description": "the coefficient", "enum": ["pearson", "spearman"], "title": "Method", "type": "string"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
      columns: {"description": "the two columns of measurements", "items": {"minLength": 1, "type": "string"}, "maxItems": 2, "minItems": 2, "title": "Columns", "type": "array"}
      subject: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "whose row it is; a subject's rows are averaged", "title": "Subject"}
      continuous: {"default": [], "description": "columns that get a slope, though they look like categories", "items": {"minLength": 1, "type": "string"}, "title": "Continuous", "type": "array"}
  CorrelationsSettings:
    additionalProperties: false
    description: "The correlations of a file's columns."
    required: ["data", "columns"]
    title: "CorrelationsSettings"
    type: "object"
    properties:
      test: {"const": "correlations", "default": "correlations", "title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}], "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      continuous: {"default": [], "description": "columns that get a slope, though they look like categories", "items": {"minLength": 1, "type": "string"}, "title": "Continuous", "type": "array"}
      alternative: {"default": "two-sided", "description": "the sign of the correlation under M1", "enum": ["two-sided", "greater", "less"], "title": "Alternative", "type": "string"}
      scale: {"anyOf": [{"type": "number"}, {"type": "string"}], "default": "medium", "description": "the prior's width: medium, wide, ultrawide or a number", "title": "Scale"}
      errors: {"default": "auto", "description": "auto reports the classical test, unless the robust one differs", "enum": ["auto", "classical", "robust"], "title": "Errors", "type": "string"}
      columns: {"description": "the columns to correlate", "items": {"minLength": 1, "type": "string"}, "maxItems": 300, "minItems": 2, "title": "Columns", "type": "array"}
      controls: {"default": [], "description": "columns to take out of all the others", "items": {"minLength": 1, "type": "string"}, "maxItems": 20, "title": "Controls", "type": "array"}
      categorical: {"default": [], "description": "controls whose numbers name groups", "items": {"minLength": 1, "type": "string"}, "title": "Categorical", "type": "array"}
      method: {"default": "pearson", "description": "the coefficient", "enum": ["pearson", "spearman", "kendall"], "title": "Method", "type": "string"}
      subject: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "whose row it is; a subject's rows are averaged", "title": "Subject"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
  FormulaSimulation:
    additionalProperties: false
    description: "The sizes of a formula's planned studies, and what is true in them."
    title: "FormulaSimulation"
    type: "object"
    properties:
      means: {"anyOf": [{"oneOf": [{"type": "number"}, {"additionalProperties": true, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "by each factor's levels, where all numbers are 0", "title": "Means"}
      slopes: {"additionalProperties": {"oneOf": [{"type": "number"}, {"additionalProperties": true, "propertyNames": {"minLength": 1}, "type": "object"}]}, "default": {}, "description": "of each number, for all cells or by cell", "maxProperties": 10, "propertyNames": {"minLength": 1}, "title": "Slopes", "type": "object"}
      values: {"additionalProperties": {"items": {"type": "number"}, "maxItems": 1000, "minItems": 2, "type": "array"}, "default": {}, "description": "those of a number that is planned; any other is standard normal", "propertyNames": {"minLength": 1}, "title": "Values", "type": "object"}
      sds: {"additionalProperties": {"ge": 0, "le": 1000000000000.0, "type": "number"}, "default": {}, "description": "of each group term, such as '(load | subject)'", "propertyNames": {"minLength": 1}, "title": "Sds", "type": "object"}
      sd: {"anyOf": [{"gt": 0, "type": "number"}, {"type": "null"}], "default": null, "description": "the residual SD of the gaussian family", "title": "Sd"}
      dispersion: {"anyOf": [{"gt": 0, "le": 100, "type": "number"}, {"type": "null"}], "default": null, "description": "of the negative binomial family", "title": "Dispersion"}
      categories: {"anyOf": [{"items": {"gt": 0, "lt": 1, "type": "number"}, "maxItems": 30, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "each rating's share, for the ordinal family", "title": "Categories"}
      between: {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}, "default": {}, "description": "for a grouping, the predictors that its levels differ in", "propertyNames": {"minLength": 1}, "title": "Between", "type": "object"}
      within: {"default": [], "description": "the predictors that vary within every grouping", "items": {"minLength": 1, "type": "string"}, "title": "Within", "type": "array"}
      counterbalanced: {"default": [], "description": "those that rotate over subjects and items", "items": {"minLength": 1, "type": "string"}, "title": "Counterbalanced", "type": "array"}
      n: {"default": {}, "description": "the numbers of each grouping's levels to compare or, without groupings, of rows", "oneOf": [{"items": {"ge": 1, "le": 10000000, "type": "integer"}, "minItems": 1, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "le": 10000000, "type": "integer"}, "minItems": 1, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "N"}
      trials: {"anyOf": [{"items": {"ge": 1, "le": 10000000, "type": "integer"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "the numbers of trials in a cell to compare", "title": "Trials"}
      effects: {"additionalProperties": {"ge": 0, "le": 100, "type": "number"}, "default": {}, "description": "for a term, the share of its effect that is true", "propertyNames": {"minLength": 1}, "title": "Effects", "type": "object"}
      uncertain: {"default": true, "description": "draw each study's true values from the pilot's posterior", "title": "Uncertain", "type": "boolean"}
      equal_groups: {"default": false, "description": "make groups equal, whatever their shares in the pilot", "title": "Equal Groups", "type": "boolean"}
      seed: {"default": 1, "description": "of the simulation", "maximum": 2147483647, "minimum": 0, "title": "Seed", "type": "integer"}
  GlmSettings:
    additionalProperties: false
    description: "A formula for the columns of a file."
    required: ["formula"]
    title: "GlmSettings"
    type: "object"
    properties:
      test: {"const": "glm", "default": "glm", "title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      replicates: {"anyOf": [{"ge": 1, "le": 100000, "type": "integer"}, {"type": "null"}], "default": null, "description": "simulate it this often", "title": "Replicates"}
      threshold: {"default": [10.0], "description": "of compelling evidence in a replicate; or two, for and against", "items": {"gt": 1, "type": "number"}, "maxItems": 2, "minItems": 1, "title": "Threshold", "type": "array"}
      wide: {"default": false, "description": "the file has a column for each level", "title": "Wide", "type": "boolean"}
      columns: {"anyOf": [{"oneOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 2, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "minProperties": 2, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "a wide file's columns to use", "title": "Columns"}
      simulate: {"anyOf": [{"$ref": "#/$defs/FormulaSimulation"}, {"type": "null"}], "default": null, "description": "the sizes and true values of a planned study"}
      continuous: {"default": [], "description": "columns that get a slope, though they look like categories", "items": {"minLength": 1, "type": "string"}, "title": "Continuous", "type": "array"}
      hypotheses: {"default": [], "description": "predictions of levels or slopes: 'low < medium = high', 'age > 0'", "items": {"minLength": 1, "type": "string"}, "title": "Hypotheses", "type": "array"}
      simple_effects: {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "default": {}, "description": "test A at each level of B, or at values of it", "propertyNames": {"minLength": 1}, "title": "Simple Effects", "type": "object"}
      at: {"additionalProperties": {"items": {"type": "number"}, "type": "array"}, "default": {}, "description": "a moderator's values, if not its mean and an SD to each side", "propertyNames": {"minLength": 1}, "title": "At", "type": "object"}
      means: {"default": [], "description": "estimate the means of a factor, or of A:B", "items": {"minLength": 1, "type": "string"}, "title": "Means", "type": "array"}
      posthoc: {"default": [], "description": "compare each pair of levels of A, or of A:B", "items": {"minLength": 1, "type": "string"}, "title": "Posthoc", "type": "array"}
      errors: {"default": "auto", "description": "auto reports the classical test, unless the robust one differs", "enum": ["auto", "classical", "robust"], "title": "Errors", "type": "string"}
      formula: {"description": "the model, as in lme4: 'rt ~ load * age + (load | id)'", "minLength": 1, "title": "Formula", "type": "string"}
      family: {"anyOf": [{"enum": ["gaussian", "binomial", "ordinal", "poisson", "negative_binomial"], "type": "string"}, {"type": "null"}], "default": null, "description": "gaussian, binomial, ordinal, poisson, negative_binomial; two values make it binomial", "title": "Family"}
      out_of: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column of trials, for counts of successes", "title": "Out Of"}
      levels: {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "default": {}, "description": "the order of a factor's or the response's levels", "propertyNames": {"minLength": 1}, "title": "Levels", "type": "object"}
      scale: {"anyOf": [{"oneOf": [{"anyOf": [{"type": "number"}, {"type": "string"}]}, {"additionalProperties": {"anyOf": [{"type": "number"}, {"type": "string"}]}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the priors' width: medium, wide, ultrawide or a number; or one a term", "title": "Scale"}
      priors: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "normal priors in the data's units: 'load[high]=normal(20, 10) > 0'", "propertyNames": {"minLength": 1}, "title": "Priors", "type": "object"}
      drop: {"default": [], "description": "also test terms together, or a slope: 'age + sex' '(load | id)'", "items": {"minLength": 1, "type": "string"}, "title": "Drop", "type": "array"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
  LinearSampler:
    additionalProperties: false
    description: "The linear model's programs have standardised coordinates, which leaves little to adapt."
    title: "LinearSampler"
    type: "object"
    properties:
      chains: {"default": 4, "description": "the number of chains", "maximum": 64, "minimum": 1, "title": "Chains", "type": "integer"}
      warmup: {"default": 200, "description": "warm-up iterations a chain", "ge": 20, "le": 1000000, "title": "Warmup", "type": "integer"}
      draws: {"default": 1000, "description": "draws a chain", "ge": 20, "le": 1000000, "title": "Draws", "type": "integer"}
      adapt_delta: {"default": 0.8, "description": "the acceptance rate that Stan aims for", "gt": 0, "lt": 1, "title": "Adapt Delta", "type": "number"}
      max_treedepth: {"default": 10, "description": "the depth of Stan's trees", "maximum": 20, "minimum": 1, "title": "Max Treedepth", "type": "integer"}
  MetaSettings:
    additionalProperties: false
    description: "A meta-analysis of a file with a row a study, or of typed results."
    title: "MetaSettings"
    type: "object"
    properties:
      test: {"const": "meta-analysis", "default": "meta-analysis", "title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      measure: {"anyOf": [{"enum": ["smd", "fisher_z", "log_odds_ratio", "log_risk_ratio", "log_hazard_ratio", "difference"], "type": "string"}, {"type": "null"}], "default": null, "description": "smd, fisher_z, log_odds_ratio, log_risk_ratio, log_hazard_ratio, difference", "title": "Measure"}
      pooling: {"default": "averaged", "description": "whether to average over a fixed effect and random effects", "enum": ["averaged", "fixed", "random"], "title": "Pooling", "type": "string"}
      alternative: {"default": "two-sided", "description": "the sign of the mean effect under M1", "enum": ["two-sided", "greater", "less"], "title": "Alternative", "type": "string"}
      scale: {"anyOf": [{"type": "number"}, {"type": "string"}], "default": "medium", "description": "the width of the mean's prior: medium, wide, ultrawide or a number", "title": "Scale"}
      heterogeneity_scale: {"anyOf": [{"ge": 1e-06, "le": 1000000.0, "type": "number"}, {"type": "null"}], "default": null, "description": "the scale of the prior on the true effects' SD", "title": "Heterogeneity Scale"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
      effects: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "effects for which 0 means none, such as Cohen's d", "title": "Effects"}
      errors: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "their standard errors; of ratios, those of their logs", "title": "Errors"}
      variances: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "or those errors' squares", "title": "Variances"}
      t: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "t values", "title": "T"}
      r: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "correlations", "title": "R"}
      ratios: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "odds, risk or hazard ratios", "title": "Ratios"}
      n: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "the correlations' sample sizes", "title": "N"}
      n1: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "the sample sizes of t values, or the first groups' sizes", "title": "N1"}
      n2: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "the second groups' sizes", "title": "N2"}
      study: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "the studies' names", "title": "Study"}
      cluster: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "the samples' names; each one's effects are averaged", "title": "Cluster"}
      means: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "their means", "title": "Means"}
      sds: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "their standard deviations", "title": "Sds"}
      events: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "their cases with the outcome", "title": "Events"}
      non_events: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "their other cases, in place of n1 and n2", "title": "Non Events"}
      intervals: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "the columns with the ends of the ratios' confidence intervals", "title": "Intervals"}
      moderators: {"default": [], "description": "columns that may explain the effects", "items": {"minLength": 1, "type": "string"}, "title": "Moderators", "type": "array"}
      categorical: {"default": [], "description": "moderators whose numbers name groups", "items": {"minLength": 1, "type": "string"}, "title": "Categorical", "type": "array"}
  ProportionSettings:
    additionalProperties: false
    description: "A proportion of a file's column, or of typed counts."
    title: "ProportionSettings"
    type: "object"
    properties:
      test: {"const": "proportion", "default": "proportion", "title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      p: {"default": 0.5, "description": "the chance of a success under the null; or several categories' ratios, as red=3 blue=1", "oneOf": [{"gt": 0, "lt": 1, "type": "number"}, {"items": {"gt": 0, "type": "number"}, "type": "array"}, {"additionalProperties": {"gt": 0, "type": "number"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "P"}
      alternative: {"default": "two-sided", "description": "the chance under M1, compared with p", "enum": ["two-sided", "greater", "less"], "title": "Alternative", "type": "string"}
      scale: {"anyOf": [{"type": "number"}, {"type": "string"}], "default": "medium", "description": "the prior's width: medium, wide, ultrawide or a number", "title": "Scale"}
      errors: {"default": "auto", "description": "auto reports the classical test, unless the robust one differs", "enum": ["auto", "classical", "robust"], "title": "Errors", "type": "string"}
      success: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the value to count, if not 1, yes or true", "title": "Success"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
      response: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column of outcomes", "title": "Response"}
      successes: {"anyOf": [{"items": {"ge": 0, "le": 100000000000, "type": "integer"}, "type": "array"}, {"type": "null"}], "default": null, "description": "the number of successes; or each category's count", "title": "Successes"}
      n: {"anyOf": [{"ge": 1, "le": 100000000000, "type": "integer"}, {"type": "null"}], "default": null, "description": "the number of trials", "title": "N"}
  PublishedF:
    additionalProperties: false
    description: "A published F of a one-way design with equal groups."
    required: ["test", "f", "n_per_group", "groups"]
    title: "PublishedF"
    type: "object"
    properties:
      test: {"title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      effects: {"default": "fixed", "description": "random widens the default scale from 0.5 to 1", "enum": ["fixed", "random"], "title": "Effects", "type": "string"}
      scale: {"anyOf": [{"oneOf": [{"anyOf": [{"type": "number"}, {"type": "string"}]}, {"additionalProperties": {"anyOf": [{"type": "number"}, {"type": "string"}]}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the priors' width, or by term: A=0.5 A:B=wide", "title": "Scale"}
      f: {"description": "the statistic", "title": "F", "type": "number"}
      n_per_group: {"description": "the size of each group", "title": "N Per Group", "type": "integer"}
      groups: {"description": "the number of groups", "title": "Groups", "type": "integer"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
  PublishedFit:
    additionalProperties: false
    description: "A published R squared, with the sizes of its sample and its model."
    required: ["test", "r_squared", "n", "n_predictors"]
    title: "PublishedFit"
    type: "object"
    properties:
      test: {"title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      r_squared: {"description": "the plain one, not the adjusted", "title": "R Squared", "type": "number"}
      n: {"description": "the number of observations", "title": "N", "type": "integer"}
      n_predictors: {"description": "the number of slopes", "title": "N Predictors", "type": "integer"}
      scale: {"anyOf": [{"type": "number"}, {"type": "string"}], "default": "medium", "description": "the prior's width: medium, wide, ultrawide or a number", "title": "Scale"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
  PublishedGroups:
    additionalProperties: false
    description: "The means, SDs and sizes of independent groups, with the prior and any follow-ups."
    required: ["test", "sds", "ns", "group_means"]
    title: "PublishedGroups"
    type: "object"
    properties:
      test: {"title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      effects: {"default": "fixed", "description": "random widens the default scale from 0.5 to 1", "enum": ["fixed", "random"], "title": "Effects", "type": "string"}
      scale: {"anyOf": [{"oneOf": [{"anyOf": [{"type": "number"}, {"type": "string"}]}, {"additionalProperties": {"anyOf": [{"type": "number"}, {"type": "string"}]}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the priors' width, or by term: A=0.5 A:B=wide", "title": "Scale"}
      errors: {"default": "auto", "description": "auto reports the classical test, unless the robust one differs", "enum": ["auto", "classical", "robust"], "title": "Errors", "type": "string"}
      variances: {"default": "equal", "description": "whether independent groups share their variance", "enum": ["equal", "unequal"], "title": "Variances", "type": "string"}
      hypotheses: {"default": [], "description": "predictions of levels or slopes: 'low < medium = high', 'age > 0'", "items": {"minLength": 1, "type": "string"}, "title": "Hypotheses", "type": "array"}
      simple_effects: {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "default": {}, "description": "test A at each level of B, or at values of it", "propertyNames": {"minLength": 1}, "title": "Simple Effects", "type": "object"}
      at: {"additionalProperties": {"items": {"type": "number"}, "type": "array"}, "default": {}, "description": "a moderator's values, if not its mean and an SD to each side", "propertyNames": {"minLength": 1}, "title": "At", "type": "object"}
      means: {"default": [], "description": "estimate the means of a factor, or of A:B", "items": {"minLength": 1, "type": "string"}, "title": "Means", "type": "array"}
      posthoc: {"default": [], "description": "compare each pair of levels of A, or of A:B", "items": {"minLength": 1, "type": "string"}, "title": "Posthoc", "type": "array"}
      sds: {"description": "each one's SD, not its standard error", "items": {"gt": 0, "type": "number"}, "title": "Sds", "type": "array"}
      ns: {"description": "each one's size", "items": {"ge": 2, "type": "integer"}, "title": "Ns", "type": "array"}
      names: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"type": "null"}], "default": null, "description": "each one's name", "title": "Names"}
      group_means: {"description": "each group's mean", "items": {"type": "number"}, "maxItems": 200, "minItems": 1, "title": "Group Means", "type": "array"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
  PublishedMeans:
    additionalProperties: false
    description: "The summaries of one sample or of two independent ones, with the prior."
    required: ["test", "sds", "ns", "means"]
    title: "PublishedMeans"
    type: "object"
    properties:
      test: {"title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      alternative: {"default": "two-sided", "description": "the sign of the effect under M1", "enum": ["two-sided", "greater", "less"], "title": "Alternative", "type": "string"}
      null_interval: {"anyOf": [{"items": {"type": "number"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "an interval null, in SDs", "title": "Null Interval"}
      scale: {"anyOf": [{"type": "number"}, {"type": "string"}], "default": "medium", "description": "the prior's width: medium, wide, ultrawide or a number", "title": "Scale"}
      prior_location: {"default": 0, "description": "the centre of an informed prior, in SDs", "maximum": 100, "minimum": -100, "title": "Prior Location", "type": "number"}
      prior_df: {"default": 1, "description": "the prior's degrees of freedom: 1 is a Cauchy, inf a normal", "minimum": 1, "title": "Prior Df", "type": "number"}
      original: {"anyOf": [{"items": {"type": "number"}, "maxItems": 3, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "the study that this one replicates: T N1 [N2]", "title": "Original"}
      errors: {"default": "auto", "description": "auto reports the classical test, unless the robust one differs", "enum": ["auto", "classical", "robust"], "title": "Errors", "type": "string"}
      variances: {"default": "equal", "description": "whether independent groups share their variance", "enum": ["equal", "unequal"], "title": "Variances", "type": "string"}
      paired: {"default": false, "description": "in a wide file, each row is a pair", "title": "Paired", "type": "boolean"}
      mu: {"default": 0, "description": "the mean, or the difference, under the null", "title": "Mu", "type": "number"}
      equivalence: {"anyOf": [{"items": {"type": "number"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "an interval null, in the data's units; after log, as ratios", "title": "Equivalence"}
      sds: {"description": "each one's SD, not its standard error", "items": {"gt": 0, "type": "number"}, "title": "Sds", "type": "array"}
      ns: {"description": "each one's size", "items": {"ge": 2, "type": "integer"}, "title": "Ns", "type": "array"}
      names: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"type": "null"}], "default": null, "description": "each one's name", "title": "Names"}
      means: {"description": "each group's mean", "items": {"type": "number"}, "maxItems": 200, "minItems": 1, "title": "Means", "type": "array"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
  PublishedR:
    additionalProperties: false
    required: ["test", "r", "n"]
    title: "PublishedR"
    type: "object"
    properties:
      test: {"title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      alternative: {"default": "two-sided", "description": "the sign of the correlation under M1", "enum": ["two-sided", "greater", "less"], "title": "Alternative", "type": "string"}
      scale: {"anyOf": [{"type": "number"}, {"type": "string"}], "default": "medium", "description": "the prior's width: medium, wide, ultrawide or a number", "title": "Scale"}
      r: {"description": "the correlation", "exclusiveMaximum": 1, "exclusiveMinimum": -1, "title": "R", "type": "number"}
      n: {"description": "the number of pairs", "maximum": 1000000000, "minimum": 3, "title": "N", "type": "integer"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
  PublishedT:
    additionalProperties: false
    description: "A published t, with its sample sizes."
    required: ["test", "t", "n1"]
    title: "PublishedT"
    type: "object"
    properties:
      test: {"title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      alternative: {"default": "two-sided", "description": "the sign of the effect under M1", "enum": ["two-sided", "greater", "less"], "title": "Alternative", "type": "string"}
      null_interval: {"anyOf": [{"items": {"type": "number"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "an interval null, in SDs", "title": "Null Interval"}
      scale: {"anyOf": [{"type": "number"}, {"type": "string"}], "default": "medium", "description": "the prior's width: medium, wide, ultrawide or a number", "title": "Scale"}
      prior_location: {"default": 0, "description": "the centre of an informed prior, in SDs", "maximum": 100, "minimum": -100, "title": "Prior Location", "type": "number"}
      prior_df: {"default": 1, "description": "the prior's degrees of freedom: 1 is a Cauchy, inf a normal", "minimum": 1, "title": "Prior Df", "type": "number"}
      original: {"anyOf": [{"items": {"type": "number"}, "maxItems": 3, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "the study that this one replicates: T N1 [N2]", "title": "Original"}
      t: {"description": "the statistic", "title": "T", "type": "number"}
      n1: {"description": "the sample size, the number of pairs, or the first group's size", "title": "N1", "type": "integer"}
      n2: {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": null, "description": "the second group's size", "title": "N2"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
  RegressionSettings:
    additionalProperties: false
    description: "A regression of a file's columns."
    required: ["data", "response", "predictors"]
    title: "RegressionSettings"
    type: "object"
    properties:
      test: {"const": "regression", "default": "regression", "title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/LinearSampler", "default": {"chains": 4, "warmup": 200, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}], "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      errors: {"default": "auto", "description": "auto reports the classical test, unless the robust one differs", "enum": ["auto", "classical", "robust"], "title": "Errors", "type": "string"}
      response: {"description": "the column of measurements", "minLength": 1, "title": "Response", "type": "string"}
      predictors: {"description": "columns of numbers", "items": {"minLength": 1, "type": "string"}, "maxItems": 20, "minItems": 1, "title": "Predictors", "type": "array"}
      interactions: {"default": [], "description": "products of predictors", "items": {"minLength": 1, "type": "string"}, "title": "Interactions", "type": "array"}
      held: {"default": [], "description": "predictors that every model holds", "items": {"minLength": 1, "type": "string"}, "title": "Held", "type": "array"}
      model_prior: {"default": "uniform", "description": "the prior over the subsets of predictors", "enum": ["uniform", "beta-binomial"], "title": "Model Prior", "type": "string"}
      subject: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "whose row it is; a subject's rows are averaged", "title": "Subject"}
      scale: {"anyOf": [{"type": "number"}, {"type": "string"}], "default": "medium", "description": "the prior's width: medium, wide, ultrawide or a number", "title": "Scale"}
      continuous: {"default": [], "description": "columns that get a slope, though they look like categories", "items": {"minLength": 1, "type": "string"}, "title": "Continuous", "type": "array"}
      hypotheses: {"default": [], "description": "predictions of levels or slopes: 'low < medium = high', 'age > 0'", "items": {"minLength": 1, "type": "string"}, "title": "Hypotheses", "type": "array"}
      simple_effects: {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "default": {}, "description": "test A at each level of B, or at values of it", "propertyNames": {"minLength": 1}, "title": "Simple Effects", "type": "object"}
      at: {"additionalProperties": {"items": {"type": "number"}, "type": "array"}, "default": {}, "description": "a moderator's values, if not its mean and an SD to each side", "propertyNames": {"minLength": 1}, "title": "At", "type": "object"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
  SamplerSettings:
    additionalProperties: false
    description: "The keys under `sampler`."
    title: "SamplerSettings"
    type: "object"
    properties:
      chains: {"default": 4, "description": "the number of chains", "maximum": 64, "minimum": 1, "title": "Chains", "type": "integer"}
      warmup: {"default": 300, "description": "warm-up iterations a chain", "ge": 20, "le": 1000000, "title": "Warmup", "type": "integer"}
      draws: {"default": 1000, "description": "draws a chain", "ge": 20, "le": 1000000, "title": "Draws", "type": "integer"}
      adapt_delta: {"default": 0.8, "description": "the acceptance rate that Stan aims for", "gt": 0, "lt": 1, "title": "Adapt Delta", "type": "number"}
      max_treedepth: {"default": 10, "description": "the depth of Stan's trees", "maximum": 20, "minimum": 1, "title": "Max Treedepth", "type": "integer"}
  Simulation:
    additionalProperties: false
    description: "The settings of a simulated design: its sizes, its true means and its spread."
    required: ["n"]
    title: "Simulation"
    type: "object"
    properties:
      n: {"description": "each group's size; with replicates, a list has sizes to compare", "oneOf": [{"ge": 1, "le": 10000000, "type": "integer"}, {"items": {"oneOf": [{"ge": 1, "le": 10000000, "type": "integer"}, {"items": {"ge": 1, "le": 10000000, "type": "integer"}, "type": "array"}]}, "minItems": 1, "type": "array"}], "title": "N"}
      means: {"anyOf": [{"oneOf": [{"items": {"type": "number"}, "minItems": 1, "type": "array"}, {"additionalProperties": true, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "a mean a group, or by each factor's levels", "title": "Means"}
      correlation: {"anyOf": [{"type": "number"}, {"type": "null"}], "default": null, "description": "between any two cells of a subject", "title": "Correlation"}
      effect: {"anyOf": [{"oneOf": [{"type": "number"}, {"items": {"type": "number"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "Cohen's d", "title": "Effect"}
      power: {"anyOf": [{"gt": 0, "lt": 1, "type": "number"}, {"type": "null"}], "default": null, "description": "the power of a two-sided t-test at alpha", "title": "Power"}
      alpha: {"default": 0.05, "description": "the level that goes with power", "gt": 0, "lt": 1, "title": "Alpha", "type": "number"}
      groups: {"anyOf": [{"ge": 1, "le": 1000000, "type": "integer"}, {"type": "null"}], "default": null, "description": "the number of groups", "title": "Groups"}
      mean: {"default": 0, "description": "the first group's mean", "title": "Mean", "type": "number"}
      sd: {"default": 1, "description": "the common SD", "gt": 0, "title": "Sd", "type": "number"}
      seed: {"default": 1, "description": "the seed, as in R's set.seed", "maximum": 2147483647, "minimum": -2147483647, "title": "Seed", "type": "integer"}
  StanSampler:
    additionalProperties: false
    description: "Longer chains than the built-in programs need, as nothing is known of the user's."
    title: "StanSampler"
    type: "object"
    properties:
      chains: {"default": 4, "description": "the number of chains", "maximum": 64, "minimum": 1, "title": "Chains", "type": "integer"}
      warmup: {"default": 1000, "description": "warm-up iterations a chain", "ge": 20, "le": 1000000, "title": "Warmup", "type": "integer"}
      draws: {"default": 2000, "description": "draws a chain", "ge": 20, "le": 1000000, "title": "Draws", "type": "integer"}
      adapt_delta: {"default": 0.8, "description": "the acceptance rate that Stan aims for", "gt": 0, "lt": 1, "title": "Adapt Delta", "type": "number"}
      max_treedepth: {"default": 10, "description": "the depth of Stan's trees", "maximum": 20, "minimum": 1, "title": "Max Treedepth", "type": "integer"}
      max_draws: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "further draws end at so many a chain, and not at time_limit", "title": "Max Draws"}
  StanSettings:
    additionalProperties: false
    description: "Two or more programs with their data, and any simulators for a calibration."
    title: "StanSettings"
    type: "object"
    properties:
      test: {"const": "stan", "default": "stan", "title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/StanSampler", "default": {"chains": 4, "warmup": 1000, "draws": 2000, "adapt_delta": 0.8, "max_treedepth": 10, "max_draws": null}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      precision: {"default": 0.05, "description": "draws are added until a seed's error is below this", "gt": 0, "title": "Precision", "type": "number"}
      time_limit: {"default": 300, "description": "the seconds for a model's further draws; 0 adds none", "minimum": 0, "title": "Time Limit", "type": "number"}
      priors: {"default": "check", "description": "as_written turns their check off", "enum": ["check", "as_written"], "title": "Priors", "type": "string"}
      vouch: {"default": [], "description": "the parameters whose priors need no check", "items": {"minLength": 1, "type": "string"}, "title": "Vouch", "type": "array"}
      m0: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the null model's program", "title": "M0"}
      m1: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the alternative's program", "title": "M1"}
      models: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "or each model's name and program; all are compared with the first", "maxProperties": 20, "propertyNames": {"minLength": 1}, "title": "Models", "type": "object"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"additionalProperties": {"minLength": 1, "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "a JSON file for all, or one for each model", "title": "Data"}
      simulate: {"anyOf": [{"$ref": "#/$defs/_Simulate"}, {"type": "null"}], "default": null, "description": "the simulators, for calibration"}
      replicates: {"anyOf": [{"ge": 20, "le": 100000, "type": "integer"}, {"type": "null"}], "default": null, "description": "the data sets that they draw", "title": "Replicates"}
  TTestSettings:
    additionalProperties: false
    description: "A t-test of a file's columns, or of simulated data."
    title: "TTestSettings"
    type: "object"
    properties:
      test: {"const": "ttest", "default": "ttest", "title": "Test", "type": "string"}
      routes: {"anyOf": [{"items": {"enum": ["exact", "savage_dickey", "draws", "bridge", "bayesfactor", "calibration"], "type": "string"}, "minItems": 1, "type": "array"}, {"type": "null"}], "default": null, "description": "routes that must run", "title": "Routes"}
      sampler: {"$ref": "#/$defs/SamplerSettings", "default": {"chains": 4, "warmup": 300, "draws": 1000, "adapt_delta": 0.8, "max_treedepth": 10}, "description": "Stan's settings"}
      proposal: {"default": "fitted", "description": "the bridge's proposal", "enum": ["fitted", "normal", "warp3"], "title": "Proposal", "type": "string"}
      data: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "a data file; or several, as a list or a pattern such as 'raw/*.csv'", "title": "Data"}
      where: {"default": [], "description": "keep only rows that meet each: 'rt >= 0.25'", "items": {"minLength": 1, "type": "string"}, "maxItems": 100, "title": "Where", "type": "array"}
      compute: {"additionalProperties": {"minLength": 1, "type": "string"}, "default": {}, "description": "new columns: 'anxiety=row_mean(q1, q2, 6 - q3)'", "maxProperties": 200, "propertyNames": {"minLength": 1}, "title": "Compute", "type": "object"}
      counts: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says how many cases a row is", "title": "Counts"}
      transform: {"anyOf": [{"enum": ["log", "sqrt", "inverse", "rank"], "type": "string"}, {"type": "null"}], "default": null, "description": "a transformation of the response; predictors stay as they are", "title": "Transform"}
      order_by: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a column of numbers or dates that says when each row came in", "title": "Order By"}
      sheet: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "a workbook's sheet or an R file's data frame, by name or number", "title": "Sheet"}
      decimal: {"anyOf": [{"oneOf": [{"enum": [".", ","], "type": "string"}, {"additionalProperties": {"enum": [".", ","], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the decimal mark: . or ,", "title": "Decimal"}
      encoding: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the text's encoding, if not UTF-8, UTF-16 or Windows-1252", "title": "Encoding"}
      header_row: {"anyOf": [{"ge": 1, "type": "integer"}, {"type": "null"}], "default": null, "description": "the row of column names, counted from 1", "title": "Header Row"}
      last_row: {"anyOf": [{"oneOf": [{"ge": 1, "type": "integer"}, {"additionalProperties": {"ge": 1, "type": "integer"}, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "the last row of data", "title": "Last Row"}
      skip_rows: {"default": [], "description": "rows to leave out", "oneOf": [{"items": {"ge": 1, "type": "integer"}, "type": "array"}, {"additionalProperties": {"items": {"ge": 1, "type": "integer"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Skip Rows"}
      skip_files: {"default": [], "description": "files to leave out, of several", "items": {"minLength": 1, "type": "string"}, "title": "Skip Files", "type": "array"}
      missing: {"default": [], "description": "more codes for missing, such as age=-99", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing"}
      missing_labels: {"default": "stop", "description": "what to do with a label that is empty or NA", "oneOf": [{"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "drop", "keep", "fill"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Missing Labels"}
      real: {"default": [], "description": "values that are real, though doubted", "oneOf": [{"items": {"minLength": 1, "type": "string"}, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Real"}
      weights: {"default": "stop", "description": "what to do with SPSS's case weights", "enum": ["stop", "expand", "ignore"], "title": "Weights", "type": "string"}
      similar_labels: {"default": "stop", "description": "what to do with labels such as Control and control", "oneOf": [{"enum": ["stop", "merge", "keep"], "type": "string"}, {"additionalProperties": {"enum": ["stop", "merge", "keep"], "type": "string"}, "propertyNames": {"minLength": 1}, "type": "object"}], "title": "Similar Labels"}
      replicates: {"anyOf": [{"ge": 1, "le": 100000, "type": "integer"}, {"type": "null"}], "default": null, "description": "simulate it this often", "title": "Replicates"}
      threshold: {"default": [10.0], "description": "of compelling evidence in a replicate; or two, for and against", "items": {"gt": 1, "type": "number"}, "maxItems": 2, "minItems": 1, "title": "Threshold", "type": "array"}
      subject: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column that says whose row it is", "title": "Subject"}
      levels: {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "default": {}, "description": "the order of a factor's levels: Time=pre,post", "propertyNames": {"minLength": 1}, "title": "Levels", "type": "object"}
      simulate: {"anyOf": [{"$ref": "#/$defs/Simulation"}, {"type": "null"}], "default": null, "description": "a design to simulate, in place of a file"}
      response: {"anyOf": [{"oneOf": [{"minLength": 1, "type": "string"}, {"items": {"minLength": 1, "type": "string"}, "minItems": 1, "type": "array"}]}, {"type": "null"}], "default": null, "description": "the column of measurements, or several", "title": "Response"}
      wide: {"default": false, "description": "the file has a column for each level", "title": "Wide", "type": "boolean"}
      columns: {"anyOf": [{"oneOf": [{"items": {"minLength": 1, "type": "string"}, "minItems": 2, "type": "array"}, {"additionalProperties": {"items": {"minLength": 1, "type": "string"}, "type": "array"}, "minProperties": 2, "propertyNames": {"minLength": 1}, "type": "object"}]}, {"type": "null"}], "default": null, "description": "a wide file's columns to use", "title": "Columns"}
      alternative: {"default": "two-sided", "description": "the sign of the effect under M1", "enum": ["two-sided", "greater", "less"], "title": "Alternative", "type": "string"}
      null_interval: {"anyOf": [{"items": {"type": "number"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "an interval null, in SDs", "title": "Null Interval"}
      scale: {"anyOf": [{"type": "number"}, {"type": "string"}], "default": "medium", "description": "the prior's width: medium, wide, ultrawide or a number", "title": "Scale"}
      prior_location: {"default": 0, "description": "the centre of an informed prior, in SDs", "maximum": 100, "minimum": -100, "title": "Prior Location", "type": "number"}
      prior_df: {"default": 1, "description": "the prior's degrees of freedom: 1 is a Cauchy, inf a normal", "minimum": 1, "title": "Prior Df", "type": "number"}
      original: {"anyOf": [{"items": {"type": "number"}, "maxItems": 3, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "the study that this one replicates: T N1 [N2]", "title": "Original"}
      errors: {"default": "auto", "description": "auto reports the classical test, unless the robust one differs", "enum": ["auto", "classical", "robust"], "title": "Errors", "type": "string"}
      variances: {"default": "equal", "description": "whether independent groups share their variance", "enum": ["equal", "unequal"], "title": "Variances", "type": "string"}
      paired: {"default": false, "description": "in a wide file, each row is a pair", "title": "Paired", "type": "boolean"}
      mu: {"default": 0, "description": "the mean, or the difference, under the null", "title": "Mu", "type": "number"}
      equivalence: {"anyOf": [{"items": {"type": "number"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "an interval null, in the data's units; after log, as ratios", "title": "Equivalence"}
      independent: {"default": false, "description": "no other column groups the rows, whatever it suggests", "title": "Independent", "type": "boolean"}
      looks: {"default": [], "description": "also test at these sample sizes; one number is a step", "items": {"ge": 1, "le": 10000000, "type": "integer"}, "maxItems": 200, "title": "Looks", "type": "array"}
      group: {"anyOf": [{"minLength": 1, "type": "string"}, {"type": "null"}], "default": null, "description": "the column with the two groups or conditions", "title": "Group"}
      order: {"anyOf": [{"items": {"minLength": 1, "type": "string"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "two of the groups, first then second", "title": "Order"}
      prior: {"default": "jzs", "description": "half_normal is savage_dickey_t_test's model", "enum": ["jzs", "half_normal"], "title": "Prior", "type": "string"}
      sigma_scale: {"anyOf": [{"gt": 0, "type": "number"}, {"type": "null"}], "default": null, "description": "the scale of the SD's prior, under half_normal", "title": "Sigma Scale"}
      beta_0_range: {"anyOf": [{"items": {"type": "number"}, "maxItems": 2, "minItems": 2, "type": "array"}, {"type": "null"}], "default": null, "description": "the range of the grand mean's uniform prior, under half_normal", "title": "Beta 0 Range"}
  _Simulate:
    additionalProperties: false
    required: ["m0", "m1"]
    title: "_Simulate"
    type: "object"
    properties:
      m0: {"description": "a program whose generated quantities are data from M0", "minLength": 1, "title": "M0", "type": "string"}
      m1: {"description": "the same for M1", "minLength": 1, "title": "M1", "type": "string"}
      seed: {"default": 1, "description": "another gives other replicates", "exclusiveMaximum": 4294967296, "minimum": 0, "title": "Seed", "type": "integer"}
