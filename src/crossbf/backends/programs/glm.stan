// A mixed model of any family: eta = intercept + X beta + Z b.
//
// A fixed term is Cauchy, or normal in the data's units. Each level of a grouping has normal
// coefficients, whose covariance is block diagonal with inverse Wishart blocks. For a Gaussian
// response both are in units of sigma.
//
// The sampler moves in coordinates in which each level's coefficients are about standard normal.
// That shift only affects efficiency: the model block states prior times likelihood.
data {
  // Gaussian, binomial, ordinal, Poisson or negative binomial.
  int<lower=1, upper=5> family;
  int<lower=1> n;
  vector[family == 1 ? n : 0] y;
  array[family == 1 ? 0 : n] int<lower=0> count;
  array[family == 2 ? n : 0] int<lower=0> trials;
  vector[family > 3 ? n : 0] log_exposure;

  // One intercept, or an ordinal response's thresholds. A Gaussian one is flat.
  int<lower=1> n_intercepts;
  real<lower=0> intercept_sd;
  int<lower=0> n_columns;
  matrix[n, n_columns] X;
  int<lower=0> n_terms;
  array[n_terms] int<lower=1> term_width;
  vector<lower=0>[n_terms] prior_scale;
  // A normal prior has one column, and may allow only the sign `side`.
  array[n_terms] int<lower=0, upper=1> is_normal;
  vector[n_terms] prior_location;
  array[n_terms] int<lower=-1, upper=1> side;

  // b holds each grouping's levels in turn. Z is in compressed sparse rows.
  int<lower=0> n_groupings;
  array[n_groupings] int<lower=1> n_levels;
  array[n_groupings] int<lower=1> width;
  int<lower=0> n_effects;
  int<lower=0> n_nonzero;
  vector[n_nonzero] Z_values;
  array[n_nonzero] int Z_columns;
  array[n + 1] int Z_starts;
  // Each grouping's blocks in turn. A block's covariance is repeated `copies` times.
  int<lower=0> n_blocks;
  array[n_blocks] int<lower=1, upper=n_groupings> block_grouping;
  array[n_blocks] int<lower=1> block_size;
  array[n_blocks] int<lower=1> copies;
  vector<lower=0>[n_blocks] block_scale;

  // For the shift: each level's rough curvature, and its gradient at b = 0 as a function of the
  // fixed coefficients.
  int<lower=0> widest;
  matrix[n_effects, widest] curvature;
  matrix[n_effects, 1 + n_intercepts + n_columns] gradient;
}
transformed data {
  int n_coordinates = 0;
  for (k in 1 : n_blocks) {
    n_coordinates += (block_size[k] * (block_size[k] + 1)) %/% 2;
  }
}
parameters {
  // The log of sigma, or of the negative binomial's dispersion.
  vector[family == 1 || family == 5] log_spread;
  vector[n_coordinates] coordinates;
  ordered[n_intercepts] intercepts;
  vector[n_columns] beta_free;
  vector[n_effects] b_z;
}
transformed parameters {
  vector[n_columns] beta = beta_free;
  for (t in 1 : n_terms) {
    if (side[t] != 0) {
      int column = sum(term_width[ : t]);
      beta[column] = side[t] * exp(beta_free[column]);
      jacobian += beta_free[column];
    }
  }
}
model {
  real sigma = family == 1 ? exp(log_spread[1]) : 1;
  if (family != 1) {
    target += normal_lpdf(intercepts | 0, intercept_sd) + lgamma(n_intercepts + 1);
  }
  for (t in 1 : n_terms) {
    int last = sum(term_width[ : t]);
    int k = term_width[t];
    if (is_normal[t]) {
      target += normal_lpdf(beta[last] | prior_location[t], prior_scale[t]);
      if (side[t] != 0) {
        target += -normal_lcdf(side[t] * prior_location[t] | 0, prior_scale[t]);
      }
    } else {
      target += multi_student_t_cholesky_lpdf(beta[last - k + 1 : last] | 1, zeros_vector(k),
                  sigma * prior_scale[t] * identity_matrix(k));
    }
  }

  vector[n] eta = rep_vector(family == 3 ? 0 : intercepts[1], n);
  if (n_columns > 0) {
    eta += X * beta;
  }
  if (n_groupings > 0) {
    vector[n_effects] pull = gradient * append_row(1, append_row(intercepts, beta));
    vector[n_effects] b;
    int used = 0;
    int done = 0;
    for (g in 1 : n_groupings) {
      int q = width[g];
      matrix[q, q] root = rep_matrix(0, q, q);
      int filled = 0;
      for (k in 1 : n_blocks) {
        if (block_grouping[k] == g) {
          int m = block_size[k];
          matrix[m, m] L = rep_matrix(0, m, m);
          for (j in 1 : m) {
            L[j, j] = exp(coordinates[used + 1]);
            if (j < m) {
              L[j + 1 : m, j] = L[j, j] * coordinates[used + 2 : used + m - j + 1];
            }
            target += (m - j + 1) * coordinates[used + 1];
            used += m - j + 1;
          }
          target += inv_wishart_cholesky_lpdf(L | m, block_scale[k] * identity_matrix(m));
          for (copy in 1 : copies[k]) {
            root[filled + 1 : filled + m, filled + 1 : filled + m] = L;
            filled += m;
          }
        }
      }

      int first = done + 1;
      if (q == 1) {
        done += n_levels[g];
        vector[n_levels[g]] sd_given = inv_sqrt(curvature[first : done, 1] + inv_square(root[1, 1]));
        b[first : done] = sd_given .* (sd_given .* pull[first : done] + sigma * b_z[first : done]);
        target += sum(log(sd_given));
      } else {
        matrix[q, q] precision = chol2inv(root);
        for (level in 1 : n_levels[g]) {
          matrix[q, q] C = cholesky_decompose(curvature[done + 1 : done + q,  : q] + precision);
          vector[q] whitened = mdivide_left_tri_low(C, pull[done + 1 : done + q])
                               + sigma * b_z[done + 1 : done + q];
          b[done + 1 : done + q] = mdivide_right_tri_low(whitened', C)';
          target += -sum(log(diagonal(C)));
          done += q;
        }
      }
      target += n_levels[g] * q * log(sigma);

      matrix[q, n_levels[g]] standard = mdivide_left_tri_low(sigma * root,
                                          to_matrix(b[first : done], q, n_levels[g]));
      target += std_normal_lpdf(to_vector(standard)) - n_levels[g] * sum(log(sigma * diagonal(root)));
    }
    eta += csr_matrix_times_vector(n, n_effects, Z_values, Z_columns, Z_starts, b);
  }

  if (family == 1) {
    target += normal_lpdf(y | eta, sigma);
  } else if (family == 2) {
    target += binomial_logit_lpmf(count | trials, eta);
  } else if (family == 3) {
    target += ordered_logistic_lpmf(count | eta, intercepts);
  } else if (family == 4) {
    target += poisson_log_lpmf(count | eta + log_exposure);
  } else {
    target += exponential_lpdf(exp(log_spread[1]) | 1) + log_spread[1];
    target += neg_binomial_2_log_lpmf(count | eta + log_exposure, exp(-2 * log_spread[1]));
  }
}
