"""Writes elementary.txt: a function, an argument, and its value as the sum of two doubles, from mpmath."""

import math
import random
from collections.abc import Callable
from pathlib import Path

from mpmath import mp, mpf

mp.dps = 60
generator = random.Random(1)


def uniform(low: float, high: float, count: int = 100) -> list[float]:
    return [generator.uniform(low, high) for _ in range(count)]


def magnitudes(low: float, high: float) -> list[float]:
    return [10**exponent for exponent in uniform(low, high)]


def negated(values: list[float]) -> list[float]:
    return [-value for value in values]


# Errors peak where the range reduction switches, so those places get points of their own.
seams = [(power + 0.5) * math.log(2) + shift for power in range(-4, 4) for shift in uniform(-0.01, 0.01, 8)]
roots = [2 ** (power + 0.5) * factor for power in (-1, 0) for factor in uniform(0.99, 1.01, 32)]
small = magnitudes(-320, 0)
CASES: dict[str, tuple[Callable[[mpf], mpf], list[float]]] = {
    "exp": (mp.exp, uniform(-745, 709.7) + uniform(-745.2, -707, 40) + uniform(709, 709.78, 10) + seams),
    "exp_m1": (mp.expm1, uniform(-40, 40) + uniform(700, 709.78, 10) + small + seams),
    "ln": (mp.log, magnitudes(-308, 308) + magnitudes(-323, -308) + uniform(0.5, 2) + roots),
    "ln_1p": (mp.log1p, negated(small) + magnitudes(-20, 20) + uniform(-1, 2) + [root - 1 for root in roots]),
    "softplus": (lambda x: mp.log1p(mp.exp(x)), uniform(-745, 40) + uniform(-4, 4, 300) + seams),
}

lines = []
for name, (function, arguments) in CASES.items():
    for argument in arguments:
        value = function(mpf(argument))
        lines.append(f"{name} {argument!r} {float(value)!r} {float(value - float(value)):.3e}\n")
Path(__file__).with_name("elementary.txt").write_text("".join(lines))
