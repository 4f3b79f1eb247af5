"""Prints the figures of scikit-learn and hmmlearn that `validate` holds the optimiser to."""

from pathlib import Path

import numpy as np
from hmmlearn.hmm import GaussianHMM
from sklearn.linear_model import Lasso
from sklearn.mixture import GaussianMixture

DATA = Path(__file__).parents[2] / "crates/plausi/examples/data"


def main() -> None:
    petals = np.loadtxt(DATA / "iris-petals.csv", delimiter=",", skiprows=1, usecols=[0], ndmin=2)
    for components in (2, 3):
        mixture = GaussianMixture(
            components, tol=1e-12, reg_covar=0, max_iter=10**5, n_init=10, random_state=0
        )
        print("mixture of", components, mixture.fit(petals).score(petals) * len(petals))

    flows = np.loadtxt(DATA / "nile.csv", delimiter=",", skiprows=1, usecols=[1], ndmin=2)
    chains = (
        GaussianHMM(2, covars_prior=0, n_iter=10**4, tol=1e-12, random_state=seed) for seed in range(10)
    )
    print("hidden Markov model", max(chain.fit(flows).score(flows) for chain in chains))

    rows, columns = np.mgrid[1:41, 1:13]
    x = np.sin(rows * (columns + 0.5) + columns**2) + 0.5 * np.cos(rows)
    y = 3 + 2 * x[:, 0] - 1.5 * x[:, 3] + 0.5 * x[:, 7] + np.sin(rows[:, 0] ** 2)
    lasso = Lasso(alpha=2 / len(y), tol=1e-14, max_iter=10**6).fit(x, y)
    print("lasso", lasso.intercept_, lasso.coef_.tolist())


if __name__ == "__main__":
    main()
