"""statsmodels, glum and scikit-learn as peers for maximum likelihood and the lasso."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import glum
import numpy as np
import statsmodels.api as sm
import timing
from numpy.typing import NDArray
from sklearn import linear_model

Array = NDArray[np.float64]
state: dict[str, Any] = {}
warnings.simplefilter("ignore")


def load(path: str, rows: int, family: str, multipliers: list[float]) -> None:
    """Reads the predictors by columns, and then the outcomes."""
    table = np.fromfile(path).reshape(-1, rows).T
    # Each peer gets the layout that it works in, so that it is not timed copying.
    state.update(by_columns=table[:, :-1], by_rows=np.ascontiguousarray(table[:, :-1]), y=table[:, -1].copy())
    state.update(family=family, alphas=np.array(multipliers) / rows)


def by_statsmodels(tolerance: float) -> Array:
    model = sm.Logit if state["family"] == "logistic" else sm.Poisson
    fit = model(state["y"], state["by_columns"], check_rank=False, hasconst=False).fit(disp=0, tol=tolerance)
    return np.concatenate([fit.params, fit.bse])


def by_glum(tolerance: float, errors: bool) -> Array:
    x, y = state["by_columns"], state["y"]
    family = "binomial" if state["family"] == "logistic" else "poisson"
    model = glum.GeneralizedLinearRegressor(
        family=family, alpha=0, fit_intercept=False, gradient_tol=tolerance
    ).fit(x, y)
    if not errors:
        return model.coef_
    # Its covariance is scaled by n / (n - p).
    covariance = model.covariance_matrix(x, y, robust=False, dispersion=1.0) * (1 - x.shape[1] / len(y))
    return np.concatenate([model.coef_, np.sqrt(np.diag(covariance))])


def by_scikit_learn(tolerance: float, solver: str) -> Array:
    options = {"fit_intercept": False, "tol": tolerance, "solver": solver, "max_iter": 1000}
    if state["family"] == "logistic":
        model = linear_model.LogisticRegression(C=np.inf, **options)
    else:
        model = linear_model.PoissonRegressor(alpha=0, **options)
    return model.fit(state["by_rows"], state["y"]).coef_.ravel()


def path_by_scikit_learn(tolerance: float, gram: bool) -> Array:
    x, y = state["by_columns"], state["y"]
    return linear_model.lasso_path(
        x, y, alphas=state["alphas"], tol=tolerance, precompute=gram, copy_X=False
    )[1].T.ravel()


PEERS: dict[str, Callable[[float], Array]] = {
    "statsmodels": by_statsmodels,
    "glum with errors": lambda tolerance: by_glum(tolerance, errors=True),
    "glum": lambda tolerance: by_glum(tolerance, errors=False),
    "sklearn L-BFGS": lambda tolerance: by_scikit_learn(tolerance, "lbfgs"),
    "sklearn Newton": lambda tolerance: by_scikit_learn(tolerance, "newton-cholesky"),
    "sklearn Gram path": lambda tolerance: path_by_scikit_learn(tolerance, gram=True),
    "sklearn path": lambda tolerance: path_by_scikit_learn(tolerance, gram=False),
}


def loosest_tolerance(peer: str, ours: list[float], accuracy: float) -> float:
    """The loosest of the peer's tolerances at which its numbers agree with ours."""
    for tolerance in 10.0 ** np.arange(-3, -11, -1):
        if np.abs(PEERS[peer](tolerance) - ours).max() <= accuracy:
            return float(tolerance)
    raise ValueError(f"{peer} never agrees with us")


def seconds(peer: str, tolerance: float) -> float:
    return timing.per_call(lambda: PEERS[peer](tolerance))


def extra_bytes(peer: str, tolerance: float) -> int:
    """How far the resident memory rises during one fit, on Linux."""

    def peak() -> int:
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

    Path("/proc/self/clear_refs").write_text("5")
    before = peak()
    PEERS[peer](tolerance)
    return peak() - before
