// The model of anova.stan, with its data, where all columns but the mean's are orthogonal to each
// other. Each coefficient then stands alone given the mean, and scalars cost far less than matrices.
data {
  real<lower=1> n;
  int<lower=1> n_cells;
  vector<lower=1>[n_cells] size;
  vector[n_cells] cell_mean;
  real<lower=0> ss_within;
  int<lower=0> n_terms;
  vector<lower=0>[n_terms] prior_scale;
  int<lower=1> n_columns;
  matrix[n_cells, n_columns] X;
  array[n_columns - 1] int<lower=1, upper=n_terms> term;
}
transformed data {
  // Regress the response and the mean's column on each other column. The sum of squares is then
  // ss_left + n_left (mu - mean_left)^2 + the sum of information (beta + overlap mu - estimate)^2.
  int n_effects = n_columns - 1;
  array[n_effects] real information, estimate, overlap;
  vector[n_cells] y_left = cell_mean;
  vector[n_cells] one_left = X[ : , 1];
  for (j in 1 : n_effects) {
    vector[n_cells] x = X[ : , j + 1];
    vector[n_cells] weighted = size .* x;
    information[j] = fmax(dot_product(weighted, x), 1e-12);
    estimate[j] = dot_product(weighted, y_left) / information[j];
    overlap[j] = dot_product(weighted, one_left) / information[j];
    y_left -= estimate[j] * x;
    one_left -= overlap[j] * x;
  }
  real n_left = dot_product(size, square(one_left));
  real mean_left = n_left > 1e-9 ? dot_product(size, one_left .* y_left) / n_left : 0;
  real ss_left = ss_within + dot_product(size, square(y_left - mean_left * one_left));
}
parameters {
  array[n_terms] real log_g;
  real sigma_z;
  real mu_z;
  array[n_effects] real beta_z;
}
transformed parameters {
  real sigma;
  array[n_columns] real beta;
  {
    array[n_effects] real g, weight;
    real precision = n_left;
    real centre = n_left * mean_left;
    for (j in 1 : n_effects) {
      g[j] = exp(log_g[term[j]]);
      weight[j] = inv(g[j] + inv(information[j]));
      precision += weight[j] * square(overlap[j]);
      centre += weight[j] * (overlap[j] * estimate[j]);
    }
    centre /= precision;
    real ss = ss_left + n_left * square(centre - mean_left);
    for (j in 1 : n_effects) {
      ss += weight[j] * square(estimate[j] - overlap[j] * centre);
    }
    sigma = sqrt(ss / n) * exp(sigma_z / sqrt(2 * n));
    beta[1] = centre + sigma * mu_z * inv_sqrt(precision);
    jacobian += (n_columns + 1) * log(sigma) - 0.5 * log(2 * n * precision);
    for (j in 1 : n_effects) {
      real kept = g[j] * weight[j];
      real spread = sqrt(kept / information[j]);
      beta[j + 1] = kept * (estimate[j] - overlap[j] * beta[1]) + sigma * spread * beta_z[j];
      jacobian += log(spread);
    }
  }
}
model {
  real log_sigma = log(sigma);
  real ss = ss_left + n_left * square(beta[1] - mean_left);
  target += -log_sigma;
  for (t in 1 : n_terms) {
    target += inv_gamma_lpdf(exp(log_g[t]) | 0.5, 0.5 * square(prior_scale[t])) + log_g[t];
  }
  for (j in 1 : n_effects) {
    target += normal_lpdf(beta[j + 1] | 0, sigma * exp(0.5 * log_g[term[j]]));
    ss += information[j] * square(beta[j + 1] + overlap[j] * beta[1] - estimate[j]);
  }
  target += -n * (0.5 * log(2 * pi()) + log_sigma) - 0.5 * ss / square(sigma);
}
