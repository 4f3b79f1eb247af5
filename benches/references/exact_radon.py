"""Puts exact means and standard deviations in radon.csv. Usage: exact_radon.py radon_mn.json.zip

Given the two scales the posterior is Gaussian, so a grid over those integrates everything.
"""

import csv
import json
import sys
import zipfile
from pathlib import Path

import numpy as np

with zipfile.ZipFile(sys.argv[1]) as archive:
    data = json.loads(archive.read(archive.namelist()[0]))
y, counties = np.array(data["log_radon"]), data["J"]

# The unknowns are each county's departure from mu_alpha, then mu_alpha and the two slopes.
indicators = np.eye(counties)[np.array(data["county_idx"]) - 1]
design = np.column_stack([indicators, np.ones(len(y)), data["log_uppm"], data["floor_measure"]])
reported = np.eye(counties + 3)
reported[:counties, counties] = 1
names = [f"alpha[{county + 1}]" for county in range(counties)]
names += ["mu_alpha", "beta[1]", "beta[2]", "sigma_alpha", "sigma_y"]
gram, projection = design.T @ design, design.T @ y

log_weights, moments = [], []
for sigma_alpha in np.arange(0.002, 0.6, 0.004):
    prior_precision = np.diag([sigma_alpha**-2] * counties + [0.01] * 3)
    for sigma_y in np.arange(0.6, 0.88, 0.008):
        covariance = np.linalg.inv(gram / sigma_y**2 + prior_precision)
        mean = covariance @ projection / sigma_y**2
        log_weights.append(
            0.5 * np.linalg.slogdet(covariance)[1]
            - len(y) * np.log(sigma_y)
            - counties * np.log(sigma_alpha)
            - 0.5 * ((y @ y - projection @ mean) / sigma_y**2 + sigma_alpha**2 + sigma_y**2)
        )
        first = np.append(reported @ mean, [sigma_alpha, sigma_y])
        moments.append([first, first**2 + np.append(np.diag(reported @ covariance @ reported.T), [0, 0])])
means, squares = np.average(moments, axis=0, weights=np.exp(np.array(log_weights) - max(log_weights)))

path = Path(__file__).with_name("radon.csv")
rows = list(csv.DictReader(path.read_text().splitlines()))
for row in rows:
    index = names.index(row["parameter"])
    deviation = np.sqrt(squares[index] - means[index] ** 2)
    row.update(mean=f"{means[index]:.8g}", sd=f"{deviation:.8g}", mcse_mean="0", mcse_sd="0")
with path.open("w") as file:
    writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
