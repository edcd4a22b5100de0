// Two standardised variables are bivariate normal, with flat priors on their means and log SDs.
// Under M1, rho has a beta(1 / scale, 1 / scale) prior stretched to (-1, 1); under M0 it is 0.
data {
  int<lower=3> n;
  real<lower=-1, upper=1> r;
  int<lower=0, upper=1> has_effect;
  real<lower=0> prior_scale;
  int<lower=-1, upper=1> side; // the sign of rho, or 0 for either
}
transformed data {
  matrix[2, 2] scatter_root = sqrt(n - 1) * [[1, 0], [r, sqrt((1 - r) * (1 + r))]];
}
parameters {
  vector<lower=(side == 1 ? 0 : negative_infinity()),
         upper=(side == -1 ? 0 : positive_infinity())>[has_effect] fisher_z;
  vector[2] sigma_z;
  vector[2] mu_z;
}
transformed parameters {
  real rho = tanh(sum(fisher_z));
  vector[2] sigma;
  vector[2] mu;
  matrix[2, 2] root;
  {
    // Standardising by the conditional posterior only affects efficiency.
    real apart = inv(cosh(sum(fisher_z)));
    real spread = sqrt(1 - rho * r);
    real common = log(spread / apart) + sigma_z[1] / (2 * sqrt(n));
    real contrast = sigma_z[2] * spread / (2 * sqrt(n));
    sigma = exp([common + contrast, common - contrast]');
    root = diag_pre_multiply(sigma, [[1, 0], [rho, apart]]);
    mu = root * mu_z / sqrt(n);
    jacobian += 2 * has_effect * log(apart) + log(spread / (2 * n)) + sum(log(sigma))
                + sum(log(diagonal(root))) - log(n);
  }
}
model {
  target += -sum(log(sigma));
  if (has_effect) {
    target += beta_lpdf(inv_logit(-2 * abs(fisher_z[1])) | inv(prior_scale), inv(prior_scale))
              + (abs(side) - 1) * log2();
  }
  target += n * multi_normal_cholesky_lpdf(zeros_vector(2) | mu, root)
            - 0.5 * sum(square(mdivide_left_tri_low(root, scatter_root)));
}
