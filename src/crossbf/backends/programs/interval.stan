// The t-test's model, with cohen_d's Cauchy prior cut to one interval, or to two half-lines.
//
// The sampler moves in the distance from an edge. Two half-lines share that distance and their
// densities are summed, so that no chain has to jump the gap between them.
data {
  int<lower=1, upper=2> n_groups;
  vector<lower=1>[n_groups] size;
  vector[n_groups] group_mean;
  vector[n_groups] x;
  real<lower=0> ss_within;
  real<lower=0> prior_scale;
  int<lower=1, upper=2> n_parts;
  vector[n_parts] edge;
  vector<lower=-1, upper=1>[n_parts] direction;
  real<lower=0> width; // infinite for half-lines
}
transformed data {
  real n = sum(size);
  real grand_mean = (n_groups - 1) * dot_product(size, group_mean) / n;
  real mean_x = (n_groups - 1) * dot_product(size, x) / n;
  real score = dot_product(size .* (x - mean_x), group_mean);
  real ss_total = ss_within + dot_product(size, square(group_mean - grand_mean));
  vector[n_parts] start = direction .* edge / prior_scale;
  real prior_mass = sum(atan(start + width / prior_scale) - atan(start)) / pi();
}
parameters {
  real<lower=0, upper=width> from_edge;
  real sigma_z;
  vector[n_groups - 1] intercept_z;
}
transformed parameters {
  vector[n_parts] effects = edge + direction * from_edge;
  vector[n_parts] sigmas;
  vector[n_parts] intercepts;
  vector[n_parts] log_densities;
  for (k in 1 : n_parts) {
    // Standardising by the conditional posterior only affects efficiency.
    real best = sqrt(ss_total / n) * exp(-asinh(0.5 * effects[k] * score / sqrt(ss_total * n)));
    real spread = inv_sqrt(n + ss_total / square(best));
    sigmas[k] = best * exp(spread * sigma_z);
    intercepts[k] = grand_mean + sigmas[k] * (sum(intercept_z) / sqrt(n) - effects[k] * mean_x);
    real log_jacobian = log(sigmas[k] * spread) + (n_groups - 1) * log(sigmas[k] / sqrt(n));

    vector[n_groups] residual = group_mean - intercepts[k] - effects[k] * sigmas[k] * x;
    log_densities[k] = log_jacobian - log(sigmas[k])
                       + cauchy_lpdf(effects[k] | 0, prior_scale) - log(prior_mass)
                       - 0.5 * n * log(2 * pi() * square(sigmas[k]))
                       - 0.5 * (ss_within + dot_product(size, square(residual))) / square(sigmas[k]);
  }
}
model {
  target += log_sum_exp(log_densities);
}
generated quantities {
  int part = categorical_logit_rng(log_densities);
  real cohen_d = effects[part];
  real sigma = sigmas[part];
  real beta_0 = intercepts[part];
}
