"""Writes `fixtures.json`: small sets of draws and log ratios, and what ArviZ makes of them."""

import json
from pathlib import Path

import arviz as az
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
random = np.random.default_rng(1)


def autoregressive(chains: int, length: int, correlation: float) -> Array:
    draws = random.normal(size=(chains, length))
    for time in range(1, length):
        draws[:, time] += correlation * draws[:, time - 1]
    return draws


def chains_case(draws: Array) -> dict[str, object]:
    lower, upper = az.hdi(draws.ravel(), hdi_prob=0.9)
    figures = {
        "ess_bulk": az.ess(draws, method="bulk"),
        "ess_tail": az.ess(draws, method="tail"),
        "ess_mean": az.ess(draws, method="mean"),
        "ess_sd": az.ess(draws, method="sd"),
        "ess_quantile": az.ess(draws, method="quantile", prob=0.3),
        "mcse_mean": az.mcse(draws, method="mean"),
        "mcse_sd": az.mcse(draws, method="sd"),
        "mcse_quantile": az.mcse(draws, method="quantile", prob=0.3),
        "mcse_far_quantile": az.mcse(draws, method="quantile", prob=0.995),
        "quantile": np.quantile(draws, 0.3),
        "hdi_lower": lower,
        "hdi_upper": upper,
        "e_bfmi": az.bfmi(draws)[0],
    }
    if len(draws) > 1:  # ArviZ gives no R-hat for one chain
        figures |= {"r_hat": az.rhat(draws), "split_r_hat": az.rhat(draws, method="split")}
    expected = {name: np.asarray(value).item() for name, value in figures.items()}
    return {"chains": len(draws), "draws": draws.ravel().tolist(), "expected": expected}


def psis_case(log_ratios: Array, efficiency: float) -> dict[str, object]:
    log_weights, k_hat = az.psislw(log_ratios.copy(), reff=efficiency)
    return {
        "log_ratios": log_ratios.tolist(),
        "efficiency": efficiency,
        "log_weights": log_weights.tolist(),
        "k_hat": float(k_hat),
    }


def main() -> None:
    draws = {
        "ordinary": autoregressive(4, 100, 0.0),
        "autocorrelated": autoregressive(4, 200, 0.9),
        "antithetic": autoregressive(4, 100, -0.7),
        "ties": np.round(2 * autoregressive(4, 100, 0.3)),
        "odd length": autoregressive(3, 101, 0.5),
        "heavy tails": random.standard_cauchy((4, 100)) ** 3,
        "one chain": autoregressive(1, 300, 0.5),
        "apart": autoregressive(2, 400, 0.5) + np.array([[0.0], [3.0]]),
        "unequal scales": autoregressive(2, 100, 0.0) * np.array([[1.0], [5.0]]),
    }
    ratios = {
        "light": (random.normal(size=300), 1.0),
        "heavy": (1.2 * random.exponential(size=300), 1.0),
        "bounded": (-random.exponential(size=300), 2.0),
    }
    fixtures = {
        "chains": {name: chains_case(np.round(values, 5)) for name, values in draws.items()},
        "psis": {name: psis_case(np.round(values, 5), reff) for name, (values, reff) in ratios.items()},
    }
    Path(__file__).with_name("fixtures.json").write_text(json.dumps(fixtures) + "\n")


if __name__ == "__main__":
    main()
