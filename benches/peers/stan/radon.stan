data {
  int N;
  int J;
  array[N] int county_idx;
  vector[N] log_uppm;
  vector[N] floor_measure;
  vector[N] log_radon;
}
transformed data {
  matrix[N, 2] X = append_col(log_uppm, floor_measure);
}
parameters {
  vector[2] beta;
  real mu_alpha;
  real<lower=0> sigma_alpha;
  real<lower=0> sigma_y;
  vector[J] alpha_standard;
}
transformed parameters {
  vector[J] alpha = mu_alpha + sigma_alpha * alpha_standard;
}
model {
  beta ~ normal(0, 10);
  mu_alpha ~ normal(0, 10);
  sigma_alpha ~ std_normal();
  sigma_y ~ std_normal();
  alpha_standard ~ std_normal();
  log_radon ~ normal_id_glm(X, alpha[county_idx], beta, sigma_y);
}
