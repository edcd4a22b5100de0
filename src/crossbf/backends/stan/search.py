"""Search a posterior for other modes, with short chains that start far and wide."""

import json
import subprocess
import time
from collections.abc import Iterator

from crossbf.backends.draws import Draws
from crossbf.backends.stan.fit import StanPosterior, read_draws
from crossbf.bridge.modes import Chain, has_another_mode

# Each search starts within this distance of zero, on the unconstrained scale. Stan's default is 2.
_USUAL_RADIUS = 2
_SEARCHES_BY_RADIUS = {_USUAL_RADIUS: 6, 6: 3, 20: 3, 100: 3, 1000: 1}
_RADII = [radius for radius, count in _SEARCHES_BY_RADIUS.items() for _ in range(count)]
_N_DRAWS = 50
# A search has only to reach a mode, so it adapts briefly and takes short trajectories.
_SAMPLING = (
    f"sample num_warmup=110 num_samples={_N_DRAWS} adapt init_buffer=60 window=30 term_buffer=20 "
    "algorithm=hmc engine=nuts max_depth=6"
)
# CmdStan gives each chain of a seed its own stream, and these come after any of the fit's.
_FIRST_CHAIN = 1001


def finds_another_mode(posterior: StanPosterior, draws: Draws) -> bool:
    """Whether the posterior has a mode that most of these chains have missed."""
    chains = list(map(Chain, draws.unconstrained, draws.recorded))
    return has_another_mode(chains, _searches(posterior, draws), posterior.log_density)


def _searches(posterior: StanPosterior, draws: Draws) -> Iterator[Chain]:
    """Run each search that Stan can start and finish. They depend on the posterior's seed."""
    metric, positions = posterior.folder / "search.json", posterior.folder / "search.csv"
    variances = draws.unconstrained.var(axis=1).mean(axis=0)
    metric.write_text(json.dumps({"inv_metric": variances.tolist()}))
    slowest = 0.0
    for chain, radius in enumerate(_RADII, start=_FIRST_CHAIN):
        command = [
            *(str(posterior.program.executable), *_SAMPLING.split(), f"metric_file={metric}"),
            *(f"id={chain}", f"init={radius}", "random", f"seed={posterior.seed}"),
            *("data", f"file={posterior.data_file}", "output", "sig_figs=17"),
            *(f"file={posterior.folder / 'unused.csv'}", f"diagnostic_file={positions}"),
        ]
        # A solver inside the program may never return from a start that is far out.
        # It gets ten seconds, and ten times as long as the slowest of the usual starts.
        patience = None if radius == _USUAL_RADIUS else 10 + 10 * slowest
        start = time.monotonic()
        try:
            subprocess.run(command, capture_output=True, check=True, timeout=patience)
        except subprocess.SubprocessError:
            continue
        if radius == _USUAL_RADIUS:
            slowest = max(slowest, time.monotonic() - start)
        explored = read_draws([positions], _N_DRAWS)
        yield Chain(explored.unconstrained[0], explored.recorded[0])
