"""Run a compiled Stan program: sample from it, and evaluate its density at many points."""

import inspect
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from cmdstanpy import CmdStanMCMC, CmdStanModel

from crossbf.backends.draws import Draws
from crossbf.backends.stan.compile import SOURCE_NAME, Program, compile_program
from crossbf.backends.stan.model import Sampler, StanModel, Variables, data_as_json
from crossbf.bridge import MOST_CURVED
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats

# With this many significant digits, a double is read back exactly.
_ALL_DIGITS = 17
# CmdStan gives each chain's number a stream of its own. This is past any fit's and any search's.
_CHAINS_A_ROUND = 10_000
# The option that keeps the unconstrained draws, which cmdstanpy 2 renamed.
KEEP_UNCONSTRAINED = (
    "save_diagnostics"
    if "save_diagnostics" in inspect.signature(CmdStanModel.sample).parameters
    else "save_latent_dynamics"
)


def read_draws(diagnostic_files: Sequence[str | Path], n_draws: int) -> Draws:
    """Read the last `n_draws` rows of each chain's file, as saved warm-up comes first."""
    names = _column_names(diagnostic_files[0])
    n_sampler = sum(name.endswith("__") for name in names)
    # The sampler's columns are followed by as many positions, momenta and gradients.
    size = (len(names) - n_sampler) // 3
    columns = [names.index("lp__"), names.index("divergent__"), *range(n_sampler, n_sampler + size)]
    if size > MOST_CURVED:
        columns += range(len(names) - size, len(names))
    table = np.array([_read_columns(file, columns)[-n_draws:] for file in diagnostic_files])
    recorded, divergent, unconstrained = table[..., 0], table[..., 1], table[..., 2 : 2 + size]
    # Stan records the gradient of the energy, which is minus the log density.
    gradients = -table[..., 2 + size :] if size > MOST_CURVED else None
    return Draws(unconstrained, recorded, int(divergent.sum()), gradients)


@dataclass(frozen=True)
class StanFit:
    """A finished sampling run, with CmdStan's CSV file for each chain."""

    draws: Draws
    output_files: list[str]

    def variables(self) -> Variables:
        """Read each scalar's draws, of shape (chains, draws), by a name such as `beta[2]`."""
        names = _column_names(self.output_files[0])
        places = [i for i, name in enumerate(names) if not name.endswith("__")]
        table = np.array([_read_columns(file, places) for file in self.output_files])
        return {_bracketed(names[column]): table[..., i] for i, column in enumerate(places)}


@dataclass(frozen=True)
class StoredFit:
    """What is kept of a fit in a NumPy .npz file, at a tenth of the size of CmdStan's files."""

    draws: Draws
    kept_variables: Variables

    def variables(self) -> Variables:
        """Give each scalar's draws, of shape (chains, draws), as `StanFit.variables` does."""
        return self.kept_variables

    def save(self, path: Path) -> None:
        """Write the draws and the variables to an .npz file."""
        names, values = list(self.kept_variables), list(self.kept_variables.values())
        arrays = {name: array for name, array in vars(self.draws).items() if array is not None}
        np.savez(path, names=names, values=values, **arrays)

    @classmethod
    def load(cls, path: Path) -> "StoredFit":
        """Read a file that `save` wrote."""
        with np.load(path) as stored:
            divergences, gradients = int(stored["divergences"]), stored.get("gradients")
            draws = Draws(stored["unconstrained"], stored["recorded"], divergences, gradients)
            return cls(draws, dict(zip(stored["names"].tolist(), stored["values"], strict=True)))


def files_of(fit: CmdStanMCMC) -> Any:
    """Give what holds a fit's `csv_files` and `diagnostic_files`: from cmdstanpy 2, the fit."""
    return getattr(fit, "runset", fit)


def settings_of(fit: CmdStanMCMC) -> dict[str, str]:
    """Read the arguments that CmdStan ran with, from the head of its output."""
    with open(files_of(fit).csv_files[0], errors="replace") as lines:
        head = "".join(takewhile(lambda line: line.startswith("#"), lines))
    return dict(re.findall(r"^#\s*(\w+) = (\S+)", head, re.MULTILINE))


def _column_names(file: str | Path) -> list[str]:
    with open(file, errors="replace") as lines:
        return next(line for line in lines if line[0] != "#").strip().split(",")


def _read_columns(file: str | Path, columns: list[int]) -> Floats:
    """Read some columns of one of CmdStan's files, as an array of shape (draws, columns)."""
    with open(file, errors="replace") as lines:
        rows = [line for line in lines if line[0] != "#"][1:]
    return np.loadtxt(rows, delimiter=",", usecols=columns, ndmin=2)


def _bracketed(column: str) -> str:
    """Turn CmdStan's name for an element, such as beta.2, into beta[2]."""
    name, *indices = column.split(".")
    return f"{name}[{','.join(indices)}]" if indices else name


@cache
def _sampler_of(executable: Path) -> CmdStanModel:
    model = CmdStanModel(exe_file=executable)
    # cmdstanpy would start the program before every fit, to ask how it was built.
    model.exe_info = cache(model.exe_info)  # type: ignore[method-assign]
    return model


class StanPosterior:
    """A program with its data. All of its files go into `folder`.

    Transformed data may draw random numbers, so the sampler and the densities share one `seed`.
    """

    def __init__(self, program: Program, model: StanModel, seed: int, folder: Path) -> None:
        self.program, self.model, self.seed, self.folder = program, model, seed, folder
        self.data_file = folder / "data.json"
        folder.mkdir(parents=True, exist_ok=True)
        self.data_file.write_bytes(data_as_json(model))

    def sample(self, sampler: Sampler, **options: Any) -> StanFit:
        """Run the chains one after another. Any `options` go to cmdstanpy's `sample`."""
        options[KEEP_UNCONSTRAINED] = True
        fit = self._run(
            chains=sampler.chains,
            iter_warmup=sampler.warmup,
            iter_sampling=sampler.draws,
            adapt_delta=sampler.adapt_delta,
            max_treedepth=sampler.max_treedepth,
            **options,
        )
        files = files_of(fit)
        return StanFit(read_draws(files.diagnostic_files, sampler.draws), files.csv_files)

    def further_draws(self, sampler: Sampler, round_: int) -> Draws:
        """Run other chains of the same seed. Each round from 1 has chains of its own."""
        first = _CHAINS_A_ROUND * round_
        return self.sample(sampler, chain_ids=list(range(first, first + sampler.chains))).draws

    def generated(self) -> dict[str, Any]:
        """Draw the generated quantities of a program without parameters, once."""
        fit = self._run(chains=1, iter_sampling=1, fixed_param=True, adapt_engaged=False)
        return {name: draws[0] for name, draws in fit.stan_variables().items()}

    def _run(self, **options: Any) -> CmdStanMCMC:
        """Run CmdStan's sampler in this folder, and turn a failure into Stan's own message."""
        try:
            return _sampler_of(self.program.executable).sample(
                data=str(self.data_file),
                parallel_chains=1,
                force_one_process_per_chain=False,
                seed=self.seed,
                output_dir=self.folder,
                sig_figs=_ALL_DIGITS,
                show_progress=False,
                **options,
            )
        except RuntimeError:
            printed = next(self.folder.glob("*stdout.txt")).read_text(errors="replace")
            raise self._failure(printed) from None

    def log_density(self, points: Floats) -> Floats:
        """Evaluate the log density, with every constant, at unconstrained points.

        `points` has the shape (points, dimensions), and the result (points,). It is minus infinity
        where the program rejects a point. The work is done in harness.hpp.
        """
        request = self.folder / "points"
        np.ascontiguousarray(points, dtype=float).tofile(request)
        done = subprocess.run(
            [
                *(self.program.executable, "diagnose", "data", f"file={self.data_file}"),
                *("random", f"seed={self.seed}", "output", f"file={self.folder / 'unused.csv'}"),
            ],
            env=os.environ | {"CROSSBF_POINTS": str(request), "CROSSBF_COUNT": str(len(points))},
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise self._failure(done.stderr)
        return np.fromfile(f"{request}.out")

    def _failure(self, output: str) -> InputError:
        """Make an error of the last lines that Stan printed."""
        # Stan first echoes its arguments, down to the number of threads.
        message = re.split(r"^num_threads.*\n", output, flags=re.MULTILINE)[-1]
        message = message.replace(SOURCE_NAME, self.program.source.name)
        lines = list(dict.fromkeys(line.strip() for line in message.splitlines() if line.strip()))
        return InputError(
            f"Stan cannot run {self.program.source} with {self.model.data_name}:\n"
            + "\n".join(lines[-8:])
        )


def posterior_of(model: StanModel, seed: int, folder: Path) -> StanPosterior:
    """Compile a model's program if need be, and write its data into `folder`."""
    return StanPosterior(compile_program(model.source, model.digest), model, seed, folder)


def stan_seed(rng: np.random.Generator) -> int:
    """Draw a seed in the range that Stan takes."""
    return int(rng.integers(2**31))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Make a folder for draws in the machine's temporary space, and remove it afterwards."""
    with TemporaryDirectory(prefix="crossbf-") as folder:
        yield Path(folder)
