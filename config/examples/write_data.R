# Write the examples' data into a folder, from the R packages that publish them.
folder <- commandArgs(trailingOnly = TRUE)[1]
dir.create(folder, showWarnings = FALSE)

data(puzzles, package = "BayesFactor")
for (name in c("sleep", "ToothGrowth", "puzzles")) {
  write.csv(get(name), file.path(folder, paste0(name, ".csv")), row.names = FALSE)
}

write_stan_data <- function(name, scalars, vectors) {
  lists <- vapply(vectors, function(x) sprintf("[%s]", toString(sprintf("%.15g", x))), "")
  fields <- sprintf('"%s": %s', c(names(scalars), names(vectors)), c(scalars, lists))
  writeLines(sprintf("{%s}", toString(fields)), file.path(folder, paste0(name, ".json")))
}

data(turtles, package = "bridgesampling")
write_stan_data(
  "turtles",
  c(n = nrow(turtles)),
  list(survived = turtles$y, weight = turtles$x, clutch = turtles$clutch)
)

set.seed(277)
write_stan_data(
  "simulated",
  c(n = 48, n_groups = 2, prior_scale = 1),
  list(y = c(rnorm(24, 100, 20), rnorm(24, 83.4773694726, 20)), group = rep(1:2, each = 24))
)
