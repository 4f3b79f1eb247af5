data {
  int J;
  vector[J] y;
  vector[J] sigma;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] theta_standard;
}
transformed parameters {
  vector[J] theta = mu + tau * theta_standard;
}
model {
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
  theta_standard ~ std_normal();
  y ~ normal(theta, sigma);
}
