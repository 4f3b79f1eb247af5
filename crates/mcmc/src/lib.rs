//! Hamiltonian Monte Carlo and NUTS that check their own answer.
