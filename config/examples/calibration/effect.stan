data {
  int N;
  vector[N] y;
}
parameters {
  real<lower=0> sigma;
  real<lower=0> delta;
}
model {
  sigma ~ normal(0, 2);
  delta ~ normal(0, 0.5);
  y ~ normal(delta * sigma, sigma);
}
