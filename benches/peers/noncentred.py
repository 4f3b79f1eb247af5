"""The exact change of variables from the suite's centred parameters to the non-centred Stan programs'."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def add_standard_parameters(program: str, values: dict[str, Array], data_path: str) -> float:
    """Adds NAME_standard for each non-centred NAME, and returns log |d NAME / d NAME_standard|."""

    def rescale(name: str, centred: Array, scale: Array) -> float:
        values[f"{name}_standard"] = centred / scale
        return len(centred) * float(np.log(scale[0]))

    match program:
        case "eight-schools":
            return rescale("theta", values["theta"] - values["mu"], values["tau"])
        case "radon":
            return rescale("alpha", values["alpha"] - values["mu_alpha"], values["sigma_alpha"])
        case "irt":
            log_a = np.log(values["a"])
            of_a = rescale("a", log_a, values["sigma_a"]) + float(log_a.sum())
            return of_a + rescale("theta", values["theta"], values["sigma_theta"])
        case "gp-poisson":
            x = np.array(json.loads(Path(data_path).read_text())["x"])
            kernel = values["alpha"] ** 2 * np.exp(-0.5 * (np.subtract.outer(x, x) / values["rho"]) ** 2)
            factor = np.linalg.cholesky(kernel + 1e-10 * np.eye(len(x)))
            values["f_standard"] = np.asarray(np.linalg.solve(factor, values["f"]), dtype=np.float64)
            return float(np.log(factor.diagonal()).sum())
    return 0.0
