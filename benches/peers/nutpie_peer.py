"""nutpie as a peer, with its defaults, on the gradient of the Stan program.

`nutpie.compile_stan_model` would fetch and build a second copy of Stan. The library that is already built
goes in by the door that nutpie has for PyMC's compiled functions, so no Python runs between gradients.
"""

import ctypes
import time
from functools import partial
from types import SimpleNamespace
from typing import Any

import cmdstan
import numpy as np
import nutpie
import pyarrow
from nutpie.compile_pymc import CompiledPyMCModel

load = cmdstan.load


def callback(name: str) -> SimpleNamespace:
    return SimpleNamespace(address=ctypes.cast(cmdstan.library[name], ctypes.c_void_p).value)


def sample(names: list[str], seed: int, chains: int, draws: int, adaptation: str) -> dict[str, Any]:
    dimension, width = cmdstan.library.dimension(), len(cmdstan.stan_names(derived=True))
    model = CompiledPyMCModel(
        compiled_logp_func=callback("nutpie_gradient"),
        compiled_expand_func=callback("nutpie_expand"),
        initial_point_func=lambda seed: np.random.default_rng(seed).uniform(-2, 2, dimension),
        n_expanded=width,
        shape_info=(["values"], None, [(width,)]),
        user_data=np.zeros(1),
        shared_data={},
        shared_var_keys={},
        logp_func=None,
        expand_func=None,
        dims={},
        _n_dim=dimension,
        _shapes={"values": (width,)},
        _coords={},
    )
    start = time.process_time()
    cmdstan.call("build_model")
    trace = nutpie.sample(
        model,
        draws=draws,
        chains=chains,
        cores=1,
        seed=seed,
        adaptation=adaptation,
        progress_bar=False,
        return_raw_trace=True,
    )
    seconds = time.process_time() - start

    batches, statistics = (map(pyarrow.record_batch, part) for part in trace.get_arrow_trace())
    values = np.array([np.asarray(batch["values"][-draws:].flatten()) for batch in batches])
    return {
        "seconds": seconds,
        "compile_seconds": cmdstan.compile_seconds(),
        "divergences": sum(sum(batch["diverging"][-draws:].to_pylist()) for batch in statistics),
        "values": values.reshape(chains, draws, width)[..., cmdstan.columns(names)],
    }


sample_diagonal = partial(sample, adaptation="diag")
sample_low_rank = partial(sample, adaptation="low_rank")
