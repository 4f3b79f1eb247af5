data {
  int N;
  vector[N] y;
}
parameters {
  simplex[2] theta1;
  simplex[2] theta2;
  positive_ordered[2] mu;
}
model {
  // The forward algorithm for two states, which is faster than hmm_marginal. Each step is scaled by its
  // total, and each emission density by that of the first state.
  vector[N] first = -0.5 * square(y - mu[1]);
  vector[N] ratio = exp(-0.5 * square(y - mu[2]) - first);
  vector[N] totals;
  real enter = theta2[1];
  real persistence = theta1[1] - enter;
  real in_first = 0.5;
  for (n in 1 : N) {
    real total = fma(1 - in_first, ratio[n], in_first);
    totals[n] = total;
    in_first = fma(in_first / total, persistence, enter);
  }
  mu ~ normal([3, 10], 1);
  target += sum(first) + sum(log(totals));
}
