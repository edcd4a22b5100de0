// The probit regression of turtles_m0.stan, with a normal effect of each clutch.
data {
  int<lower=1> n;
  array[n] int<lower=0, upper=1> survived;
  vector[n] weight;
  array[n] int<lower=1> clutch;
}
transformed data {
  vector[n] outcome_sign = 2 * to_vector(survived) - 1;
  real mean_weight = mean(weight);
}
parameters {
  real at_mean_weight; // unlike the intercept, it is nearly independent of the slope
  real slope;
  real<lower=0> clutch_variance;
  vector[max(clutch)] clutch_z;
}
transformed parameters {
  real intercept = at_mean_weight - slope * mean_weight;
}
model {
  vector[n] clutch_effect = sqrt(clutch_variance) * clutch_z[clutch];
  [intercept, slope] ~ normal(0, sqrt(10));
  target += -2 * log1p(clutch_variance); // this density integrates to one
  clutch_z ~ std_normal();
  target += std_normal_lcdf(outcome_sign .* (intercept + slope * weight + clutch_effect));
}
