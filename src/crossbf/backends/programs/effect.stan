// The t-test's model in general: a t or normal prior on cohen_d, cut to one interval or to two
// half-lines; perhaps an original study that shares cohen_d; and perhaps unequal variances.
//
// The sampler moves in the distance from an edge. Two half-lines share that distance and their
// densities are summed, so that no chain has to jump the gap between them.
functions {
  // A study's log density, its sigma and its intercept. `weight` is each group's relative precision.
  vector study(real effect, vector size, vector group_mean, vector ss, vector weight,
               real sigma_z, vector intercept_z) {
    int has_intercept = rows(size) - 1;
    vector[rows(size)] x = has_intercept ? [0.5, -0.5]' : [1.0]';
    vector[rows(size)] precision = size .* weight;
    real n = sum(size);

    // Standardising by the conditional posterior only affects efficiency.
    real grand_mean = has_intercept * dot_product(precision, group_mean) / sum(precision);
    real mean_x = has_intercept * dot_product(precision, x) / sum(precision);
    real score = dot_product(precision .* (x - mean_x), group_mean);
    real ss_total = dot_product(weight, ss) + dot_product(precision, square(group_mean - grand_mean));
    real best = sqrt(ss_total / n) * exp(-asinh(0.5 * effect * score / sqrt(ss_total * n)));
    real spread = inv_sqrt(n + ss_total / square(best));
    real sigma = best * exp(spread * sigma_z);
    real intercept = grand_mean + sigma * (sum(intercept_z) / sqrt(sum(precision)) - effect * mean_x);
    real log_jacobian = log(sigma * spread) + has_intercept * log(sigma / sqrt(sum(precision)));

    vector[rows(size)] squares = ss + size .* square(group_mean - intercept - effect * sigma * x);
    real log_likelihood = 0.5 * dot_product(size, log(weight / (2 * pi() * square(sigma))))
                          - 0.5 * dot_product(weight, squares) / square(sigma);
    return [log_jacobian - log(sigma) + log_likelihood, sigma, intercept]';
  }

  real mass_above(real z, real df) {
    return is_inf(z) ? 0 : is_inf(df) ? 0.5 * erfc(z / sqrt2()) : student_t_cdf(-z | df, 0, 1);
  }
}
data {
  int<lower=1, upper=2> n_groups;
  vector<lower=1>[n_groups] size;
  vector[n_groups] group_mean;
  vector<lower=0>[n_groups] ss;
  int<lower=0, upper=1> unequal;
  int<lower=0, upper=1> has_effect; // in this study. An original study always has it
  int<lower=0, upper=2> n_original;
  vector<lower=1>[n_original] original_size;
  vector[n_original] original_mean;
  real prior_location;
  real<lower=0> prior_scale;
  real<lower=0> prior_df; // infinite for a normal
  int<lower=1, upper=2> n_parts;
  vector[n_parts] edge;
  vector<lower=-1, upper=1>[n_parts] direction;
  real<lower=0> width; // infinite for half-lines
}
transformed data {
  int has_original = n_original > 0;
  int has_prior = has_effect || has_original;
  real prior_mass = 0;
  for (k in 1 : n_parts) {
    real start = direction[k] * (edge[k] - prior_location) / prior_scale;
    prior_mass += mass_above(start, prior_df) - mass_above(start + width / prior_scale, prior_df);
  }
}
parameters {
  vector<lower=0, upper=width>[has_prior] from_edge;
  vector<lower=0, upper=1>[unequal] share;
  vector[1 + has_original] sigma_z;
  vector[n_groups - 1] intercept_z;
  vector[n_original - has_original] original_intercept_z;
}
transformed parameters {
  vector[n_groups] weight = ones_vector(n_groups);
  if (unequal) {
    weight = [share[1], 1 - share[1]]';
    weight *= sum((size - 1) ./ weight) / sum(size - 1);
  }
  vector[n_parts] effects = edge + direction * sum(from_edge);
  matrix[3, n_parts] parts;
  for (k in 1 : n_parts) {
    parts[ : , k] = study(has_effect * effects[k], size, group_mean, ss, weight, sigma_z[1], intercept_z);
    if (has_prior) {
      parts[1, k] += (is_inf(prior_df) ? normal_lpdf(effects[k] | prior_location, prior_scale)
                      : student_t_lpdf(effects[k] | prior_df, prior_location, prior_scale))
                     - log(prior_mass);
    }
    if (has_original) {
      parts[1, k] += study(effects[k], original_size, original_mean, original_size - 1,
                           ones_vector(n_original), sigma_z[2], original_intercept_z)[1];
    }
  }
}
model {
  target += beta_lpdf(share | 1.5, 1.5);
  target += has_prior ? log_sum_exp(parts[1]) : parts[1, 1];
}
generated quantities {
  int part = categorical_logit_rng(parts[1]');
  real cohen_d = effects[part];
  real sigma = parts[2, part];
  real beta_0 = parts[3, part];
}
