// The classic recipe's null model: one mean, uniform within six SDs of the sample's.
data {
  int<lower=2> n;
  vector[n] y;
}
transformed data {
  real mu_lower = mean(y) - 6 * sd(y);
  real mu_upper = mean(y) + 6 * sd(y);
}
parameters {
  real<lower=mu_lower, upper=mu_upper> mu;
  real<lower=0> sigma;
}
model {
  target += uniform_lpdf(mu | mu_lower, mu_upper) - log(sigma);
  target += normal_lpdf(y | mu, sigma);
}
