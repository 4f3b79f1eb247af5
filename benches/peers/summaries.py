"""The summary table of ArviZ, which uses Numba where it is installed."""

from typing import Any

import arviz as az
import numpy as np
import timing

state: dict[str, Any] = {}


def load(path: str, chains: int, length: int) -> None:
    columns = np.fromfile(path).reshape(-1, chains, length)
    state["draws"] = az.convert_to_dataset({"x": columns.transpose(1, 2, 0)})


def summary() -> Any:
    return az.summary(state["draws"], hdi_prob=0.9, round_to="none")


def figures(names: list[str]) -> Any:
    return summary()[names].to_numpy()


def seconds() -> float:
    return timing.per_call(summary)
