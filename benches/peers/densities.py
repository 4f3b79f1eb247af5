"""Log densities as NumPy with scipy.special, which is several times faster than scipy.stats."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import exp, log, log1p
from scipy.special import betaln, gammaln
from timing import per_call

LOG_SQRT_2PI = 0.5 * log(2 * np.pi)


def normal(x: Any, location: Any, scale: Any) -> Any:
    return -0.5 * ((x - location) / scale) ** 2 - (log(scale) + LOG_SQRT_2PI)


def gamma(x: Any, shape: Any, rate: Any) -> Any:
    return (shape - 1) * log(x) - rate * x + (shape * log(rate) - gammaln(shape))


# Terms that are free of x are grouped, so that with scalar parameters they cost nothing.
FORMULAS: dict[str, Callable[..., Any]] = {
    "normal": normal,
    "log_normal": lambda x, m, s: normal(y := log(x), m, s) - y,
    "cauchy": lambda x, m, s: -log(np.pi * s) - log1p(((x - m) / s) ** 2),
    "student_t": lambda x, f, m, s: (
        -(f + 1) / 2 * log1p((x - m) ** 2 / (f * s * s)) - (betaln(0.5, f / 2) + log(s * f**0.5))
    ),
    "laplace": lambda x, m, s: -log(2 * s) - abs(x - m) / s,
    "gumbel": lambda x, m, s: (z := (m - x) / s) - exp(z) - log(s),
    "exponential": lambda x, rate: log(rate) - rate * x,
    "gamma": gamma,
    "chi_squared": lambda x, f: gamma(x, f / 2, 0.5),
    "inverse_gamma": lambda x, a, b: -(a + 1) * log(x) - b / x + (a * log(b) - gammaln(a)),
    "beta": lambda x, a, b: (a - 1) * log(x) + (b - 1) * log1p(-x) - betaln(a, b),
    "uniform": lambda x, a, b: np.where((a <= x) & (x <= b), -log(b - a), -np.inf),
    "weibull": lambda x, k, s: (k - 1) * (y := log(x / s)) - exp(k * y) + log(k / s),
    "pareto": lambda x, s, a: (log(a) + a * log(s)) - (a + 1) * log(x),
    "bernoulli": lambda x, p: x * (log(p) - log1p(-p)) + log1p(-p),
    "binomial": lambda x, n, p: (
        x * log(p / (1 - p)) - gammaln(x + 1) - gammaln(n + 1 - x) + (gammaln(n + 1) + n * log1p(-p))
    ),
    "poisson": lambda x, rate: x * log(rate) - rate - gammaln(x + 1),
    "negative_binomial": lambda x, m, r: (
        gammaln(x + r) - gammaln(x + 1) + x * log(m / (m + r)) + (r * log(r / (m + r)) - gammaln(r))
    ),
}

loaded: dict[str, Any] = {}


def load(formula: str, blocks: list[list[float]], size: int) -> float:
    """Repeats each block to this size, keeps a single number as one, and returns the sum of the logs."""
    arguments = [block[0] if len(block) == 1 else np.resize(block, size) for block in blocks]
    loaded["work"] = lambda: FORMULAS[formula](*arguments)
    return float(loaded["work"]().sum())


def seconds() -> float:
    return per_call(loaded["work"])
