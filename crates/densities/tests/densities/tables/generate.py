"""Writes the tables beside this file: textbook formulas in mpmath, and scikit-learn's naive Bayes.

SciPy only chooses the points. Needs mpmath, SciPy and scikit-learn.
"""

import json
import warnings
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from mpmath import atan2, binomial, erf, erfc, exp, expm1, log, log1p, loggamma, mp, mpf, ncdf, pi, psi, sqrt
from scipy import stats
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB

HERE = Path(__file__).parent
SHAPES = [1e-3, 0.5, 1.0, 3.0, 80.0, 1e6]
LEVELS = np.array([1e-300, 1e-40, 1e-6, 0.05, 0.45])

# The log density, P(X <= x) and P(X > x).
Triple = tuple[Any, Any, Any]


def series(upper: list[Any], lower: Any, x: Any) -> Any:
    """A hypergeometric series, summed directly."""
    count = len(upper)
    return mp.hypsum(count, 1, ("R",) * (count + 1), [*upper, lower], x, maxterms=10**7, maxprec=10**5)


def log_beta(a: Any, b: Any) -> Any:
    return loggamma(a) + loggamma(b) - loggamma(a + b)


def gamma_tails(a: Any, x: Any) -> tuple[Any, Any]:
    lower = exp(a * log(x) - x - loggamma(a + 1)) * series([mpf(1)], a + 1, x)
    return lower, 1 - lower


def beta_tails(a: Any, b: Any, x: Any, y: Any) -> tuple[Any, Any]:
    if x > y:
        return beta_tails(b, a, y, x)[::-1]
    lower = exp(a * log(x) + b * log(y) - log_beta(a, b)) / a * series([a + b, mpf(1)], a + 1, x)
    return lower, 1 - lower


def normal(x: Any, location: Any, scale: Any) -> Triple:
    z = (x - location) / scale
    return -z * z / 2 - log(scale * sqrt(2 * pi)), ncdf(z), ncdf(-z)


def half_normal(x: Any, scale: Any) -> Triple:
    return normal(x, 0, scale)[0] + log(2), erf(x / scale / sqrt(2)), erfc(x / scale / sqrt(2))


def log_normal(x: Any, location: Any, scale: Any) -> Triple:
    density, lower, upper = normal(log(x), location, scale)
    return density - log(x), lower, upper


def cauchy(x: Any, location: Any, scale: Any) -> Triple:
    z = (x - location) / scale
    return -log(pi * scale * (1 + z * z)), atan2(1, -z) / pi, atan2(1, z) / pi


def half_cauchy(x: Any, scale: Any) -> Triple:
    return cauchy(x, 0, scale)[0] + log(2), 2 * atan2(x, scale) / pi, 2 * atan2(scale, x) / pi


def half_student_t(x: Any, freedom: Any, scale: Any) -> Triple:
    w, half = (x / scale) ** 2 / freedom, mpf(0.5)
    density = log(2 / scale / sqrt(freedom)) - log_beta(half, freedom / 2) - (freedom + 1) / 2 * log1p(w)
    return density, *beta_tails(half, freedom / 2, w / (1 + w), 1 / (1 + w))


def student_t(x: Any, freedom: Any, location: Any, scale: Any) -> Triple:
    density, _, beyond = half_student_t(abs(x - location), freedom, scale)
    tails = (beyond / 2, 1 - beyond / 2)
    return density - log(2), tails[int(x > location)], tails[int(x <= location)]


def laplace(x: Any, location: Any, scale: Any) -> Triple:
    z = (x - location) / scale
    tails = (exp(-abs(z)) / 2, 1 - exp(-abs(z)) / 2)
    return -abs(z) - log(2 * scale), tails[int(z > 0)], tails[int(z <= 0)]


def sigmoid(z: Any) -> Any:
    return 1 / (1 + exp(-z))


def logistic(x: Any, location: Any, scale: Any) -> Triple:
    z = (x - location) / scale
    return log(sigmoid(z) * sigmoid(-z) / scale), sigmoid(z), sigmoid(-z)


def gumbel(x: Any, location: Any, scale: Any) -> Triple:
    z = (x - location) / scale
    return -z - exp(-z) - log(scale), exp(-exp(-z)), -expm1(-exp(-z))


def weibull(x: Any, shape: Any, scale: Any) -> Triple:
    hazard = (x / scale) ** shape
    return log(shape * hazard / x) - hazard, -expm1(-hazard), exp(-hazard)


def lomax(x: Any, scale: Any, shape: Any) -> Triple:
    hazard = shape * log1p(x / scale)
    return log(shape / (x + scale)) - hazard, -expm1(-hazard), exp(-hazard)


def gamma(x: Any, shape: Any, rate: Any) -> Triple:
    return shape * log(rate * x) - log(x) - rate * x - loggamma(shape), *gamma_tails(shape, rate * x)


def inverse_gamma(x: Any, shape: Any, scale: Any) -> Triple:
    density, lower, upper = gamma(1 / x, shape, scale)
    return density - 2 * log(x), upper, lower


def beta(x: Any, a: Any, b: Any) -> Triple:
    return (a - 1) * log(x) + (b - 1) * log1p(-x) - log_beta(a, b), *beta_tails(a, b, x, 1 - x)


def uniform(x: Any, lower: Any, upper: Any) -> Triple:
    return -log(upper - lower), (x - lower) / (upper - lower), (upper - x) / (upper - lower)


def binomial_law(k: Any, n: Any, p: Any, q: Any) -> Triple:
    upper, lower = beta_tails(k + 1, n - k, p, q) if k < n else (mpf(0), mpf(1))
    return log(binomial(n, k)) + k * log(p) + (n - k) * log(q), lower, upper


def poisson(k: Any, rate: Any) -> Triple:
    return k * log(rate) - rate - loggamma(k + 1), *gamma_tails(k + 1, rate)[::-1]


def negative_binomial(k: Any, mean: Any, shape: Any) -> Triple:
    p, q = mean / (mean + shape), shape / (mean + shape)
    mass = loggamma(k + shape) - loggamma(shape) - loggamma(k + 1) + k * log(p) + shape * log(q)
    return mass, *beta_tails(shape, k + 1, q, p)


def beta_binomial(k: Any, n: Any, a: Any, b: Any) -> Triple:
    masses = [exp(log_beta(a, n + b) - log_beta(a, b))]
    for j in range(int(n)):
        masses.append(masses[-1] * (n - j) * (j + a) / ((j + 1) * (n - j - 1 + b)))
    return log(masses[int(k)]), sum(masses[: int(k) + 1]), sum(masses[int(k) + 1 :], mpf(0))


def points(law: Any, discrete: bool) -> list[float]:
    """The floats at which each tail reaches each level, by bisection of their bits."""
    found: set[float] = set()
    for upper in (False, True):
        low, high = (
            np.full(len(LEVELS), np.float64(1e15 if discrete else 1e305).view(np.int64)) for _ in "ab"
        )
        low = -low
        for _ in range(64):
            middle = low // 2 + high // 2
            x = np.sign(middle) * np.abs(middle).view(np.float64)
            past = law.sf(x) < LEVELS if upper else law.cdf(x) >= LEVELS
            low, high = np.where(past, low, middle), np.where(past, middle, high)
        found.update(np.round(x) + 0.0 if discrete else x)
    first, last = law.support()
    return sorted(
        float(x) for x in found if (first <= x <= last if discrete else first < x < last and abs(x) > 1e-305)
    )


def cases() -> Iterator[tuple[str, Callable[..., Triple], list[float], list[float], int]]:
    """Name, formula, parameters, points, and the number of leading arguments that are counts."""
    for name, formula, law in [
        ("Normal", normal, stats.norm),
        ("Cauchy", cauchy, stats.cauchy),
        ("Laplace", laplace, stats.laplace),
        ("Logistic", logistic, stats.logistic),
        ("Gumbel", gumbel, stats.gumbel_r),
    ]:
        for pair in ([0.0, 1.0], [-3.5, 0.02], [1e3, 250.0]):
            yield name, formula, pair, points(law(*pair), False), 0
    for s in (1e-3, 2.5):
        yield "HalfNormal", half_normal, [s], points(stats.halfnorm(0, s), False), 0
        yield "HalfCauchy", half_cauchy, [s], points(stats.halfcauchy(0, s), False), 0
        yield "Exponential", lambda x, r: weibull(x, 1, 1 / r), [s], points(stats.expon(0, 1 / s), False), 0
        yield "LogNormal", log_normal, [0.7, s], points(stats.lognorm(s, 0, np.exp(0.7)), False), 0
        yield "Uniform", uniform, [0.0, s], [1e-300, s / 3, s * (1 - 1e-9)], 0
    for k in SHAPES:
        far = [1e160, 1e290] if k <= 1 else []
        t_points = [x for x in points(stats.t(k, 0.5, 2), False) if x != 0.5] + [0.50001] + far
        yield "StudentT", student_t, [k, 0.5, 2.0], t_points, 0
        yield "HalfStudentT", half_student_t, [k, 2.0], [1e-290] + [abs(x - 0.5) for x in t_points], 0
        yield "Gamma", gamma, [k, 0.3], points(stats.gamma(k, 0, 1 / 0.3), False) + [4.9, 5.1] * (k < 9), 0
        yield "ChiSquared", lambda x, f: gamma(x, f / 2, mpf(0.5)), [k], points(stats.chi2(k), False), 0
        yield "InverseGamma", inverse_gamma, [k, 3.0], points(stats.invgamma(k, 0, 3), False), 0
        yield "Weibull", weibull, [k, 7.0], points(stats.weibull_min(k, 0, 7), False), 0
        yield "Lomax", lomax, [3.0, k], points(stats.lomax(k, 0, 3), False), 0
        yield "Pareto", lambda x, s, a: lomax(x - s, s, a), [3.0, k], points(stats.pareto(k, 0, 3), False), 0
    for a, b in product(SHAPES, SHAPES):
        yield "Beta", beta, [a, b], points(stats.beta(a, b), False), 0
    for n, p in product([1.0, 12.0, 2000.0, 1e6], [1e-7, 0.3, 0.999]):
        ks, logit = points(stats.binom(n, p), True), float(np.log(p / (1 - p)))
        yield "Binomial", lambda k, n, p: binomial_law(k, n, p, 1 - p), [n, p], ks, 2
        yield (
            "Binomial (logit)",
            lambda k, n, z: binomial_law(k, n, sigmoid(z), sigmoid(-z)),
            [n, logit],
            ks,
            2,
        )
    yield (
        "Binomial (logit)",
        lambda k, n, z: binomial_law(k, n, sigmoid(z), sigmoid(-z)),
        [5.0, -800.0],
        [1.0, 4.0],
        2,
    )
    for p in (1e-200, 0.3, 1 - 1e-12):
        yield "Bernoulli", lambda k, p: binomial_law(k, mpf(1), p, 1 - p), [p], [0.0, 1.0], 1
    for z in (-650.0, -25.0, 0.0, 0.3, 40.0):
        yield (
            "Bernoulli (logit)",
            lambda k, z: binomial_law(k, mpf(1), sigmoid(z), sigmoid(-z)),
            [z],
            [0.0, 1.0],
            1,
        )
    for m in SHAPES:
        yield "Poisson", poisson, [m], points(stats.poisson(m), True), 1
        yield (
            "Poisson (log)",
            lambda k, z: poisson(k, exp(z)),
            [float(np.log(m))],
            points(stats.poisson(m), True),
            1,
        )
    for m, r in [*product([1e-3, 4.0, 60.0], [1e-3, 1.0, 2.5, 80.0, 1e6, 6e16]), (1e6, 1e6)]:
        ks = points(stats.nbinom(r, r / (r + m)) if r < 1e9 else stats.poisson(m), True)
        yield "NegativeBinomial", negative_binomial, [m, r], ks, 1
        yield (
            "NegativeBinomial (log)",
            lambda k, z, r: negative_binomial(k, exp(z), r),
            [float(np.log(m)), r],
            ks,
            1,
        )
    for a, b in product([1e-3, 2.5, 1e6], [1e-3, 80.0, 1e6]):
        yield "BetaBinomial", beta_binomial, [50.0, a, b], [0.0, 1.0, 24.0, 49.0, 50.0], 2


def logs(formula: Callable[..., Triple], arguments: list[Any]) -> list[Any]:
    density, lower, upper = formula(*arguments)
    return [density, log(lower), log(upper)]


def row(formula: Callable[..., Triple], arguments: list[float], counts: int) -> Iterator[str]:
    """Each of the three logs, followed by its partial derivatives."""
    exact = [mpf(argument) for argument in arguments]
    # Enough digits that one minus the smaller tail, and its differences, keep thirty.
    for digits in (110, 160, 440):
        mp.dps = digits
        if min(formula(*exact)[1:]) > mpf(10) ** (90 - digits):
            break
    values = logs(formula, exact)
    columns = []
    for index, argument in enumerate(exact):
        step = (abs(argument) or min(abs(exact[0]), 1) or 1) * mpf(10) ** -35
        moved = [*exact[:index], argument + step, *exact[index + 1 :]]
        after = values if index < counts else logs(formula, moved)
        columns.append([(b - a) / step if mp.isfinite(a) else 0 for a, b in zip(values, after, strict=True)])
    for which, value in enumerate(values):
        yield " ".join([repr(float(value)), *(f"{float(column[which]):.11g}" for column in columns)])


def univariate() -> Iterator[str]:
    for name, formula, parameters, xs, counts in cases():
        for x in xs:
            yield ",".join(
                [name, " ".join(map(repr, [x, *parameters])), *row(formula, [x, *parameters], counts)]
            )


def special() -> Iterator[str]:
    """x, ln gamma, digamma, trigamma, then erf and the normal log CDF at x and at -x."""
    mp.dps = 60
    seams = [1e-300, 1e-9, 1 - 1e-9, 1 + 1e-9, 2 - 1e-9, 2 + 1e-9, 10 - 1e-9, 37.0, 1e9, 1e100]
    for x in [*seams, *np.arange(0.25, 12.5, 0.25).tolist(), *np.geomspace(1e-3, 1e4, 40).tolist()]:
        far = log(ncdf(-x)) if x < 1e50 else -(mpf(x) ** 2) / 2
        values = [loggamma(x), psi(0, x), psi(1, x), erf(x), log1p(-exp(far)), far]
        yield " ".join(repr(float(value)) for value in [x, *values])


def multivariate() -> Iterator[Any]:
    """Log densities, in the order that multivariate.rs asks for them."""
    mp.dps = 60
    scale = mp.matrix([[2, 0.5, -0.25], [0.5, 1, 0.125], [-0.25, 0.125, 1.5]])
    correlation = mp.matrix([[1, 0.5, -0.25], [0.5, 1, 0.125], [-0.25, 0.125, 1]])
    offset, log_det = mp.matrix([-0.75, 3, -3.5]), log(mp.det(scale))
    distance, shares = (offset.T * scale**-1 * offset)[0], [mpf(0.25), mpf(0.25), mpf(0.5)]
    yield -(distance + log_det + 3 * log(2 * pi)) / 2
    for k in map(mpf, [1e-3, 2.5, 80.0, 1e6]):
        constant = loggamma((k + 3) / 2) - loggamma(k / 2) - (3 * log(k * pi) + log_det) / 2
        yield constant - (k + 3) / 2 * log1p(distance / k)
        yield loggamma(4 * k) + sum((4 * k * x - 1) * log(x) - loggamma(4 * k * x) for x in shares)
        n = mpf(float(k) + 2)
        gammas = 1.5 * log(pi) + sum(loggamma((n - j) / 2) for j in range(3))
        yield (n - 4) * log_det - 1.5 * k - n / 2 * (2 * log_det + 3 * log(2 / k)) - gammas
        n = 4 * mp.ceil(k)
        yield loggamma(n + 1) + sum(n * p * log(p) - loggamma(n * p + 1) for p in shares)
        # The constant as Lewandowski, Kurowicka and Joe give it.
        constant = sum(j * ((2 * k - 2 + j) * log(2) + log_beta(*[k + mpf(j - 1) / 2] * 2)) for j in (1, 2))
        yield (k - 1) * log(mp.det(correlation)) - constant


def naive_bayes() -> dict[str, Any]:
    rng = np.random.default_rng(1)
    labels = rng.integers(3, size=40)
    counts = rng.poisson(rng.gamma(1.0, size=(3, 6))[labels]).astype(float)
    counts[:30, 5] = 0.0  # a word that training never sees
    counts[30:, 5] += 1.0
    reals = np.round(rng.normal(labels[:, None] * 0.5, [1.0, 2.0, 0.5]), 3)
    models = {
        "multinomial": (MultinomialNB(alpha=0.5), counts),
        "bernoulli": (BernoulliNB(alpha=0.5), np.minimum(counts, 1.0)),
        "gaussian": (GaussianNB(var_smoothing=1e-3), reals),
    }
    return {
        name: [
            labels[:30].tolist(),
            x.tolist(),
            model.fit(x[:30], labels[:30]).predict_proba(x[30:]).tolist(),
        ]
        for name, (model, x) in models.items()
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    (HERE / "naive_bayes.json").write_text(json.dumps(naive_bayes()) + "\n")
    (HERE / "special.txt").write_text("\n".join(special()) + "\n")
    (HERE / "multivariate.txt").write_text("".join(f"{float(value)!r}\n" for value in multivariate()))
    with (HERE / "univariate.csv").open("w", buffering=1) as table:
        table.writelines(line + "\n" for line in univariate())
