// y = X beta + e, where beta[1] is the mean and every other coefficient is
// N(0, sigma^2 g) with one g a term. With no terms, this is the null model.
//
// The sampler moves in coordinates that are standardised by the conditional posterior.
// That shift only affects efficiency: the model block states prior times likelihood.
data {
  real<lower=1> n;
  // Cell means, or any rows with the same sums of squares and products as the n observations.
  int<lower=1> n_cells;
  vector<lower=1>[n_cells] size;
  vector[n_cells] cell_mean;
  real<lower=0> ss_within;
  int<lower=0> n_terms;
  vector<lower=0>[n_terms] prior_scale;
  // The last n_orthogonal columns are orthogonal to each other, which spares their Cholesky factor.
  int<lower=1> n_columns;
  int<lower=0, upper=n_columns - 1> n_orthogonal;
  matrix[n_cells, n_columns] X;
  array[n_columns - 1] int<lower=1, upper=n_terms> term;
}
transformed data {
  int n_dense = n_columns - n_orthogonal;
  matrix[n_columns, n_columns] gram = X' * diag_pre_multiply(size, X);
  matrix[n_dense, n_dense] gram_dense = gram[ : n_dense,  : n_dense];
  matrix[n_dense, n_orthogonal] gram_cross;
  for (j in 1 : n_orthogonal) {
    gram_cross[ : , j] = gram[ : n_dense, n_dense + j];
  }
  vector[n_orthogonal] gram_orthogonal = tail(diagonal(gram), n_orthogonal);
  vector[n_columns] score = X' * (size .* cell_mean);
  vector[n_dense] score_dense = head(score, n_dense);
  vector[n_orthogonal] score_orthogonal = tail(score, n_orthogonal);
  real ss_cells = dot_product(size, square(cell_mean));
}
parameters {
  vector[n_terms] log_g;
  real sigma_z;
  vector[n_columns] beta_z;
}
transformed parameters {
  real sigma;
  vector[n_columns] beta;
  {
    vector[n_columns] precision = append_row(0, exp(-log_g)[term]);
    vector[n_orthogonal] variance = inv(gram_orthogonal + tail(precision, n_orthogonal));
    vector[n_orthogonal] alone = variance .* score_orthogonal;
    vector[n_dense] fit = score_dense - gram_cross * alone;
    matrix[n_dense, n_dense] root = cholesky_decompose(symmetrize_from_lower_tri(add_diag(
      gram_dense - diag_post_multiply(gram_cross, variance) * gram_cross',
      head(precision, n_dense))));
    fit = mdivide_left_tri_low(root, fit);
    real ss_left = ss_cells - dot_self(fit) - dot_product(alone, score_orthogonal);
    sigma = sqrt((ss_within + fmax(ss_left, 1e-300)) / n) * exp(sigma_z / sqrt(2 * n));

    vector[n_dense] dense = mdivide_right_tri_low((fit + sigma * head(beta_z, n_dense))', root)';
    beta = append_row(dense, alone - variance .* (gram_cross' * dense)
                             + sigma * sqrt(variance) .* tail(beta_z, n_orthogonal));
    jacobian += (n_columns + 1) * log(sigma) - 0.5 * log(2 * n)
                - sum(log(diagonal(root))) + 0.5 * sum(log(variance));
  }
}
model {
  target += -log(sigma);
  target += inv_gamma_lpdf(exp(log_g) | 0.5, 0.5 * square(prior_scale)) + sum(log_g);
  target += normal_lpdf(tail(beta, n_columns - 1) | 0, sigma * exp(0.5 * log_g)[term]);
  target += -0.5 * n * log(2 * pi() * square(sigma))
            - 0.5 * (ss_within + dot_product(size, square(cell_mean - X * beta))) / square(sigma);
}
