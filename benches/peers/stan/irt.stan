data {
  int I;
  int J;
  array[I, J] int y;
}
transformed data {
  array[I * J] int answers = to_array_1d(y);
}
parameters {
  real<lower=0> sigma_theta;
  real<lower=0> sigma_a;
  real<lower=0> sigma_b;
  real mu_b;
  vector[J] theta_standard;
  vector[I] a_standard;
  vector[I] b; // centred: a hundred answers pin each one down
}
transformed parameters {
  vector[J] theta = sigma_theta * theta_standard;
  vector[I] a = exp(sigma_a * a_standard);
}
model {
  sigma_theta ~ cauchy(0, 2);
  sigma_a ~ cauchy(0, 2);
  sigma_b ~ cauchy(0, 2);
  mu_b ~ normal(0, 5);
  theta_standard ~ std_normal();
  a_standard ~ std_normal();
  b ~ normal(mu_b, sigma_b);
  answers ~ bernoulli_logit(to_vector(theta * a' - rep_matrix((a .* b)', J)));
}
