"""The suite's posteriors for NumPyro, in the same forms as the programs in `stan/`."""

from typing import Any

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from numpyro import deterministic, factor, sample
from numpyro.distributions import constraints

Data = dict[str, Any]


def flat(name: str, support: Any = constraints.real, shape: tuple[int, ...] = ()) -> Any:
    return sample(name, dist.ImproperUniform(support, (), shape))


def normals(name: str, count: int, scale: float = 1.0) -> Any:
    return sample(name, dist.Normal(0, scale).expand([count]))


def half_student_t(name: str, freedom: float, scale: float, shape: tuple[int, ...] = ()) -> Any:
    value = flat(name, constraints.positive, shape)
    factor(f"{name}_prior", dist.StudentT(freedom, 0, scale).log_prob(value).sum())
    return value


def eight_schools(data: Data) -> None:
    mu, tau = sample("mu", dist.Normal(0, 5)), sample("tau", dist.HalfCauchy(5))
    theta = deterministic("theta", mu + tau * normals("theta_standard", data["J"]))
    sample("y", dist.Normal(theta, data["sigma"]), obs=data["y"])


def kidiq(data: Data) -> None:
    beta, school, iq = flat("beta", shape=(4,)), data["mom_hs"], data["mom_iq"]
    mean = beta[0] + beta[1] * school + beta[2] * iq + beta[3] * (school * iq)
    sample("y", dist.Normal(mean, sample("sigma", dist.HalfCauchy(2.5))), obs=data["kid_score"])


def kilpisjarvi(data: Data) -> None:
    alpha = sample("alpha", dist.Normal(data["pmualpha"], data["psalpha"]))
    beta = sample("beta", dist.Normal(data["pmubeta"], data["psbeta"]))
    sample("y", dist.Normal(alpha + beta * data["x"], flat("sigma", constraints.positive)), obs=data["y"])


def diamonds(data: Data) -> None:
    mean = sample("Intercept", dist.StudentT(3, 8, 10)) + data["Z"] @ normals("b", data["K"] - 1)
    sample("y", dist.Normal(mean, half_student_t("sigma", 3, 10)), obs=data["Y"])


def ar5(data: Data) -> None:
    mean = sample("alpha", dist.Normal(0, 10)) + data["lags"] @ normals("beta", 5, 10)
    sample("y", dist.Normal(mean, sample("sigma", dist.HalfCauchy(2.5))), obs=data["y"][5:])


def garch(data: Data) -> None:
    mu, alpha0 = flat("mu"), flat("alpha0", constraints.positive)
    alpha1 = flat("alpha1", constraints.unit_interval)
    # Spelt out, because with a moving bound in ImproperUniform the chains disagreed about beta1.
    beta1 = deterministic("beta1", (1 - alpha1) * flat("beta1_share", constraints.unit_interval))
    factor("beta1_jacobian", jnp.log1p(-alpha1))
    shocks = alpha0 + alpha1 * (data["y"] - mu) ** 2
    _, variances = jax.lax.scan(lambda now, shock: (shock + beta1 * now, now), data["sigma1"] ** 2, shocks)
    sample("y", dist.Normal(mu, jnp.sqrt(variances)), obs=data["y"])


def hmm(data: Data) -> None:
    transition = jnp.stack([sample(name, dist.Dirichlet(jnp.ones(2))) for name in ("theta1", "theta2")])
    mu = flat("mu", constraints.positive_ordered_vector, (2,))
    factor("mu_prior", dist.Normal(jnp.array([3.0, 10.0]), 1).log_prob(mu).sum())
    emissions = dist.Normal(mu, 1).log_prob(data["y"][:, None])
    largest = jax.lax.stop_gradient(emissions.max(axis=1, keepdims=True))

    def forward(predicted: Any, emission: Any) -> tuple[Any, Any]:
        joint = predicted * emission
        return (joint[:, None] * transition).sum(axis=0) / joint.sum(), joint.sum()

    _, totals = jax.lax.scan(forward, jnp.full(2, 0.5), jnp.exp(emissions - largest))
    factor("y", jnp.log(totals).sum() + largest.sum())


def mixture(data: Data) -> None:
    mu = flat("mu", constraints.ordered_vector, (2,))
    factor("mu_prior", dist.Normal(0, 2).log_prob(mu).sum())
    sigma, theta = sample("sigma", dist.HalfNormal(2).expand([2])), sample("theta", dist.Beta(5, 5))
    first, second = (dist.Normal(mu[k], sigma[k]).log_prob(data["y"]) for k in range(2))
    factor("y", jnp.logaddexp(jnp.log(theta) + first, jnp.log1p(-theta) + second).sum())


def gp_poisson(data: Data) -> None:
    rho, alpha, x = sample("rho", dist.Gamma(25, 4)), sample("alpha", dist.HalfNormal(2)), data["x"]
    kernel = alpha**2 * jnp.exp(-0.5 * ((x[:, None] - x) / rho) ** 2) + 1e-10 * jnp.eye(len(x))
    f = deterministic("f", jnp.linalg.cholesky(kernel) @ normals("f_standard", len(x)))
    factor("k", (data["k"] * f - jnp.exp(f)).sum())


def wells(data: Data) -> None:
    beta = flat("beta", shape=(2,))
    logits = flat("alpha") + beta[0] / 100 * data["dist"] + beta[1] * data["arsenic"]
    sample("y", dist.BernoulliLogits(logits), obs=data["switched"])


def radon(data: Data) -> None:
    beta, mu = normals("beta", 2, 10), sample("mu_alpha", dist.Normal(0, 10))
    spread = sample("sigma_alpha", dist.HalfNormal(1))
    alpha = deterministic("alpha", mu + spread * normals("alpha_standard", data["J"]))
    county = data["county_idx"].astype(int) - 1
    mean = alpha[county] + beta[0] * data["log_uppm"] + beta[1] * data["floor_measure"]
    sample("y", dist.Normal(mean, sample("sigma_y", dist.HalfNormal(1))), obs=data["log_radon"])


def irt(data: Data) -> None:
    sigma = {name: sample(f"sigma_{name}", dist.HalfCauchy(2)) for name in ("theta", "a", "b")}
    theta = deterministic("theta", sigma["theta"] * normals("theta_standard", data["J"]))
    a = deterministic("a", jnp.exp(sigma["a"] * normals("a_standard", data["I"])))
    b = sample("b", dist.Normal(sample("mu_b", dist.Normal(0, 5)), sigma["b"]).expand([data["I"]]))
    sample("y", dist.BernoulliLogits(a[:, None] * (theta - b[:, None])), obs=data["y"])


def horseshoe(data: Data) -> None:
    local = half_student_t("lambda", data["nu_local"], 1, (data["d"],))
    tau = half_student_t("tau", data["nu_global"], 2 * data["scale_global"])
    slab = data["slab_scale"] ** 2 * sample("u", dist.InverseGamma(data["slab_df"] / 2, data["slab_df"] / 2))
    beta = deterministic("beta", normals("z", data["d"]) * local / jnp.sqrt(tau**-2 + local**2 / slab))
    logits = sample("beta0", dist.Normal(0, data["scale_icept"])) + data["x"] @ beta
    sample("y", dist.BernoulliLogits(logits), obs=data["y"])


def logistic(data: Data) -> None:
    sample("y", dist.BernoulliLogits(data["x"] @ normals("beta", data["K"])), obs=data["y"])


def transformed_data(name: str, data: Data) -> Data:
    """Work on the data alone, which XLA would otherwise repeat at every gradient."""
    match name:
        case "diamonds":
            return {"Z": data["X"][:, 1:] - data["X"][:, 1:].mean(axis=0)}
        case "ar5":
            return {"lags": jnp.column_stack([data["y"][5 - lag : -lag] for lag in range(1, 6)])}
    return {}
