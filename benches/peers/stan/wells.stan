data {
  int N;
  array[N] int switched;
  vector[N] dist;
  vector[N] arsenic;
}
transformed data {
  matrix[N, 2] X = append_col(dist / 100, arsenic);
}
parameters {
  real alpha;
  vector[2] beta;
}
model {
  switched ~ bernoulli_logit_glm(X, alpha, beta);
}
