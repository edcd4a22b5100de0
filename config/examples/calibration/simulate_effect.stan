data {
  int N;
}
generated quantities {
  real sigma = abs(normal_rng(0, 2));
  real delta = abs(normal_rng(0, 0.5));
  array[N] real y = normal_rng(rep_vector(delta * sigma, N), sigma);
}
