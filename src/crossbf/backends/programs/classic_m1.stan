// The classic recipe's alternative, with standardised effects d sampled as they stand.
data {
  int<lower=2> n;
  vector[n] y;
  int<lower=2> n_groups;
  array[n] int<lower=1, upper=n_groups> group;
  real<lower=0> prior_scale;
}
transformed data {
  real mu_lower = mean(y) - 6 * sd(y);
  real mu_upper = mean(y) + 6 * sd(y);
}
parameters {
  real<lower=mu_lower, upper=mu_upper> mu;
  real<lower=0> sigma;
  real<lower=0> g;
  vector[n_groups] d;
}
model {
  target += uniform_lpdf(mu | mu_lower, mu_upper) - log(sigma);
  target += scaled_inv_chi_square_lpdf(g | 1, prior_scale);
  target += normal_lpdf(d | 0, sqrt(g));
  target += normal_lpdf(y | (mu + sigma * d)[group], sigma);
}
