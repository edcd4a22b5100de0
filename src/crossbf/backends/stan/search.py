"""Run the searches for other modes in CmdStan."""

import json
import math
import os
import subprocess
from itertools import count

from crossbf.backends.stan.fit import StanPosterior, read_draws
from crossbf.bridge import search
from crossbf.bridge.modes import Chain
from crossbf.numerics.arrays import Floats

_SAMPLING = (
    f"sample num_warmup={search.APPROACH + search.MEASURE + search.TUNE} "
    f"num_samples={search.N_DRAWS} adapt init_buffer={search.APPROACH} window={search.MEASURE} "
    f"term_buffer={search.TUNE} algorithm=hmc engine=nuts max_depth={search.MAX_DEPTH}"
)
# CmdStan gives each chain of a seed its own stream, and these come after any of the fit's.
_FIRST_CHAIN = 1001
# A solver inside the program may never return from a start that is far out. It gets so many
# seconds, and so many times the slowest of the usual starts. Both are CPU time, not the clock's.
_SPARE_SECONDS, _TIMES_THE_USUAL = 10, 10


class StanSearch:
    """The searches of one posterior, which depend on its seed."""

    def __init__(self, posterior: StanPosterior) -> None:
        self.posterior, self._chains, self._slowest = posterior, count(_FIRST_CHAIN), 0.0

    def __call__(self, radius: int, variances: Floats) -> Chain | None:
        """Run the next search."""
        posterior = self.posterior
        metric, positions = posterior.folder / "search.json", posterior.folder / "search.csv"
        metric.write_text(json.dumps({"inv_metric": variances.tolist()}))
        command = [
            *(str(posterior.program.executable), *_SAMPLING.split(), f"metric_file={metric}"),
            *(f"id={next(self._chains)}", f"init={radius}", "random", f"seed={posterior.seed}"),
            *("data", f"file={posterior.data_file}", "output", "sig_figs=17"),
            *(f"file={posterior.folder / 'unused.csv'}", f"diagnostic_file={positions}"),
        ]
        if radius != search.USUAL_RADIUS:
            seconds = math.ceil(_SPARE_SECONDS + _TIMES_THE_USUAL * self._slowest)
            command = ["sh", "-c", f'ulimit -t {seconds}; exec "$@"', "sh", *command]
        before = os.times().children_user
        status = subprocess.run(command, capture_output=True).returncode
        if radius == search.USUAL_RADIUS:
            self._slowest = max(self._slowest, os.times().children_user - before)
        if status < 0:  # a signal ended it
            raise search.Unfinished("the program took too long or crashed")
        if status:
            return None
        explored = read_draws([positions], search.N_DRAWS)
        return Chain(explored.unconstrained[0], explored.recorded[0])
