// Survival of newborn turtles by birth weight: a probit regression.
data {
  int<lower=1> n;
  array[n] int<lower=0, upper=1> survived;
  vector[n] weight;
}
transformed data {
  vector[n] outcome_sign = 2 * to_vector(survived) - 1;
  real mean_weight = mean(weight);
}
parameters {
  real at_mean_weight; // unlike the intercept, it is nearly independent of the slope
  real slope;
}
transformed parameters {
  real intercept = at_mean_weight - slope * mean_weight;
}
model {
  [intercept, slope] ~ normal(0, sqrt(10));
  target += std_normal_lcdf(outcome_sign .* (intercept + slope * weight));
}
