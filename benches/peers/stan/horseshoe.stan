data {
  int n;
  int d;
  array[n] int y;
  matrix[n, d] x;
  real scale_icept;
  real scale_global;
  real nu_global;
  real nu_local;
  real slab_scale;
  real slab_df;
}
parameters {
  vector[d] z;
  vector<lower=0>[d] lambda;
  real<lower=0> tau;
  real<lower=0> u;
  real beta0;
}
transformed parameters {
  vector[d] beta = z .* lambda ./ sqrt(inv_square(tau) + square(lambda) / (square(slab_scale) * u));
}
model {
  z ~ std_normal();
  lambda ~ student_t(nu_local, 0, 1);
  tau ~ student_t(nu_global, 0, 2 * scale_global);
  u ~ inv_gamma(slab_df / 2, slab_df / 2);
  beta0 ~ normal(0, scale_icept);
  y ~ bernoulli_logit_glm(x, beta0, beta);
}
