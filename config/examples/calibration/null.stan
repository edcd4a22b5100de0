data {
  int N;
  vector[N] y;
}
parameters {
  real<lower=0> sigma;
}
model {
  sigma ~ normal(0, 2);
  y ~ normal(0, sigma);
}
