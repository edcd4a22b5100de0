// Survival of newborn turtles by birth weight: a probit regression.
data {
  int<lower=1> n;
  array[n] int<lower=0, upper=1> survived;
  vector[n] weight;
}
transformed data {
  vector[n] outcome_sign = 2 * to_vector(survived) - 1;
}
parameters {
  real intercept;
  real slope;
}
model {
  target += normal_lpdf([intercept, slope] | 0, sqrt(10));
  target += std_normal_lcdf(outcome_sign .* (intercept + slope * weight));
}
