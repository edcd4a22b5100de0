data {
  int N;
}
generated quantities {
  real sigma = abs(normal_rng(0, 2));
  array[N] real y = normal_rng(rep_vector(0, N), sigma);
}
