// A one-way ANOVA whose groups each have a share of the total precision. sigma is the pooled SD,
// and beta holds the groups' means.
//
// The sampler moves in coordinates that are standardised by the conditional posterior.
// That shift only affects efficiency: the model block states prior times likelihood.
data {
  int<lower=2> n_columns;
  vector<lower=2>[n_columns] size;
  vector[n_columns] group_mean;
  vector<lower=0>[n_columns] ss;
  int<lower=0, upper=1> has_effect;
  real<lower=0> prior_scale;
}
transformed data {
  real n = sum(size);
}
parameters {
  simplex[n_columns] share;
  vector[has_effect] log_g;
  real sigma_z;
  real mu_z;
  vector[has_effect * n_columns] beta_z;
}
transformed parameters {
  vector[n_columns] weight = share * sum((size - 1) ./ share) / sum(size - 1);
  real sigma;
  real mu;
  vector[n_columns] beta;
  {
    real g = sum(exp(log_g));
    vector[n_columns] precision = inv(g + inv(size .* weight));
    real centre = dot_product(precision, group_mean) / sum(precision);
    real ss_left = dot_product(weight, ss) + dot_product(precision, square(group_mean - centre));
    sigma = sqrt(ss_left / n) * exp(sigma_z / sqrt(2 * n));
    mu = centre + sigma * mu_z / sqrt(sum(precision));
    beta = mu + g * precision .* (group_mean - mu);
    jacobian += 2 * log(sigma) - 0.5 * log(2 * n * sum(precision));
    if (has_effect) {
      vector[n_columns] spread = sigma * inv_sqrt(size .* weight + inv(g));
      beta += spread .* beta_z;
      jacobian += sum(log(spread));
    }
  }
}
model {
  target += -log(sigma);
  target += dirichlet_lpdf(share | rep_vector(1.5, n_columns));
  if (has_effect) {
    target += inv_gamma_lpdf(exp(log_g) | 0.5, 0.5 * square(prior_scale)) + log_g[1];
    target += normal_lpdf(beta | mu, sigma * exp(0.5 * log_g[1]));
  }
  target += 0.5 * dot_product(size, log(weight / (2 * pi() * square(sigma))))
            - 0.5 * dot_product(weight, ss + size .* square(group_mean - beta)) / square(sigma);
}
