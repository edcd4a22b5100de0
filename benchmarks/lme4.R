# The CPU time of every term's test in lme4: lmerTest's anova, or glmer with drop1.
# Usage: Rscript lme4.R job.json result.json
# The job lists cases, each with a package's data set, a formula and a family. The result has each
# one's seconds, and the columns that it used.
suppressPackageStartupMessages(library(lmerTest))
files <- commandArgs(trailingOnly = TRUE)
job <- jsonlite::fromJSON(files[1], simplifyDataFrame = FALSE)
cpu <- function() sum(proc.time()[c("user.self", "sys.self")])

test_terms <- function(formula, data, family) {
  if (family == "gaussian") {
    anova(lmer(formula, data))
  } else {
    # drop1 evaluates the call again, so that must hold its arguments and not their names.
    drop1(do.call(glmer, list(formula, data, family)), test = "Chisq")
  }
}
invisible(test_terms(Reaction ~ Days + (1 | Subject), sleepstudy, "gaussian")) # loads the methods

rows <- lapply(job$cases, function(case) {
  formula <- as.formula(case$formula)
  data <- as.data.frame(get(data(list = case$name, package = case$package)))[all.vars(formula)]
  # lme4 converges more quickly on standardised predictors.
  numbers <- Filter(function(name) is.numeric(data[[name]]), all.vars(reformulas::nobars(formula))[-1])
  standardised <- replace(data, numbers, lapply(data[numbers], function(x) c(scale(x))))
  seconds <- replicate(job$repeats, {
    start <- cpu()
    suppressMessages(suppressWarnings(test_terms(formula, standardised, case$family)))
    cpu() - start
  })
  list(seconds = median(seconds), columns = as.list(data))
})
jsonlite::write_json(rows, files[2], auto_unbox = TRUE, digits = NA)
