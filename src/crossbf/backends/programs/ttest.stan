// y = beta_0 + cohen_d sigma x + e, with a Cauchy prior on cohen_d written as its g mixture.
// One group has no beta_0, and the null model has no cohen_d.
data {
  int<lower=1, upper=2> n_groups;
  vector<lower=1>[n_groups] size;
  vector[n_groups] group_mean;
  vector[n_groups] x;
  real<lower=0> ss_within;
  int<lower=0, upper=1> has_effect;
  real<lower=0> prior_scale;
  int<lower=-1, upper=1> side; // the sign of cohen_d, or 0 for either
  real<lower=0> sigma_scale; // of a half-normal prior; infinite for the density 1 / sigma
  real beta_0_lower; // infinite bounds give a flat prior
  real beta_0_upper;
}
transformed data {
  real information = dot_product(size, square(x));
}
parameters {
  vector<lower=beta_0_lower, upper=beta_0_upper>[n_groups - 1] intercept;
  real<lower=0> sigma;
  vector<lower=0>[has_effect] g;
  vector[has_effect] effect_z;
}
transformed parameters {
  real beta_0 = sum(intercept);
  real cohen_d = 0;
  if (has_effect) {
    // Standardising by the conditional posterior only affects efficiency.
    real spread = inv_sqrt(information + inv(g[1]));
    real shift = spread * dot_product(size .* x, group_mean - beta_0) / sigma;
    jacobian += log(spread);
    if (side == 0) {
      cohen_d = spread * (shift + effect_z[1]);
    } else {
      real position = (side * shift > 0 ? side * shift : -log1m(side * shift)) + effect_z[1];
      cohen_d = side * spread * log1p_exp(position);
      jacobian += log_inv_logit(position);
    }
  }
}
model {
  if (is_inf(sigma_scale)) {
    target += -log(sigma);
  } else {
    target += normal_lpdf(sigma | 0, sigma_scale) + log2();
  }
  if (!is_inf(beta_0_upper)) {
    target += -log(beta_0_upper - beta_0_lower);
  }
  if (has_effect) {
    target += inv_gamma_lpdf(g | 0.5, 0.5 * square(prior_scale));
    target += normal_lpdf(cohen_d | 0, sqrt(g[1])) + abs(side) * log2();
  }
  vector[n_groups] residual = group_mean - beta_0 - cohen_d * sigma * x;
  target += -0.5 * sum(size) * log(2 * pi() * square(sigma))
            - 0.5 * (ss_within + dot_product(size, square(residual))) / square(sigma);
}
