// The probit regression of turtles_m0.stan, with a normal effect of each clutch.
data {
  int<lower=1> n;
  array[n] int<lower=0, upper=1> survived;
  vector[n] weight;
  array[n] int<lower=1> clutch;
}
transformed data {
  vector[n] outcome_sign = 2 * to_vector(survived) - 1;
}
parameters {
  real intercept;
  real slope;
  real<lower=0> clutch_variance;
  vector[max(clutch)] clutch_z;
}
model {
  vector[n] clutch_effect = sqrt(clutch_variance) * clutch_z[clutch];
  target += normal_lpdf([intercept, slope] | 0, sqrt(10));
  target += -2 * log1p(clutch_variance); // this density integrates to one
  target += std_normal_lpdf(clutch_z);
  target += std_normal_lcdf(outcome_sign .* (intercept + slope * weight + clutch_effect));
}
