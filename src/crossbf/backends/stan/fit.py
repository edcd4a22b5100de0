"""Run a compiled Stan program: sample from it, and evaluate its density at many points."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cmdstanpy import CmdStanModel
from stanio import dump_stan_json

from crossbf.backends.stan.compile import Program
from crossbf.backends.stan.model import Sampler, StanModel
from crossbf.errors import InputError
from crossbf.numerics.arrays import Floats

_ALL_DIGITS = 17
_NUMBERS_A_CALL = 500_000
_BUILD_NAME = re.compile(r"'[^']*/program\.stan'")


@dataclass(frozen=True)
class Draws:
    """Arrays whose first two axes are chain and draw."""

    unconstrained: Floats
    log_density: Floats
    divergences: int

    @classmethod
    def read(cls, diagnostic_files: list[Any], n_draws: int) -> "Draws":
        """Read the last `n_draws` rows, as saved warm-up comes first."""
        chains = [_read_csv(file).tail(n_draws) for file in diagnostic_files]
        n_sampler = sum(name.endswith("__") for name in chains[0].columns)
        # The sampler's columns are followed by as many positions, momenta and gradients.
        dimension = (chains[0].shape[1] - n_sampler) // 3
        return cls(
            np.array([chain.iloc[:, n_sampler : n_sampler + dimension] for chain in chains]),
            np.array([chain["lp__"] for chain in chains]),
            int(sum(chain["divergent__"].sum() for chain in chains)),
        )


@dataclass(frozen=True)
class Fit:
    draws: Draws
    output_files: list[str]

    def variables(self) -> dict[str, Floats]:
        """Each scalar that the program outputs, by a name such as `beta[2]`."""
        chains = [_read_csv(file) for file in self.output_files]
        return {
            _bracketed(name): np.array([chain[name] for chain in chains])
            for name in chains[0].columns
            if not name.endswith("__")
        }


def _read_csv(file: Any) -> pd.DataFrame:
    return pd.read_csv(file, comment="#", dtype=float)


def _bracketed(column: str) -> str:
    name, *indices = column.split(".")
    return f"{name}[{','.join(indices)}]" if indices else name


class Posterior:
    """A program with its data. All of its files go into `folder`."""

    def __init__(self, program: Program, model: StanModel, folder: Path) -> None:
        self.program, self.folder, self.data_name = program, folder, model.data_name
        folder.mkdir(parents=True, exist_ok=True)
        self.data_file = folder / "data.json"
        self.data_file.write_bytes(data_as_json(model))
        # Transformed data may draw random numbers, so densities need the sampler's own seed.
        self.seed = 0

    def sample(self, sampler: Sampler, seed: int, **options: Any) -> Fit:
        self.seed = seed
        model = CmdStanModel(exe_file=self.program.executable)
        try:
            fit = model.sample(
                data=str(self.data_file),
                chains=sampler.chains,
                parallel_chains=1,
                iter_warmup=sampler.warmup,
                iter_sampling=sampler.draws,
                adapt_delta=sampler.adapt_delta,
                max_treedepth=sampler.max_treedepth,
                seed=seed,
                output_dir=self.folder,
                save_latent_dynamics=True,
                sig_figs=_ALL_DIGITS,
                show_progress=False,
                **options,
            )
        except RuntimeError:
            raise self._failure(next(self.folder.glob("*stdout.txt")).read_text()) from None
        files = fit.runset
        return Fit(Draws.read(files.diagnostic_files, sampler.draws), files.csv_files)

    def log_density(self, points: Floats) -> Floats:
        """The density on the unconstrained scale. It is zero where the program rejects a point."""
        values = np.full(len(points), -np.inf)
        limit = max(_NUMBERS_A_CALL // max(points.shape[1], 1), 1)
        start, batch = 0, limit
        while start < len(points):
            asked = points[start : start + batch]
            done = self._log_prob(asked)
            values[start : start + len(done)] = done
            # Stan stops at a rejected point. Smaller batches then keep the total work linear.
            start += len(done) + (len(done) < len(asked))
            batch = min(4 * len(done) + 32, limit)
        return values

    def _log_prob(self, points: Floats) -> Floats:
        request, answer = self.folder / "points.json", self.folder / "densities.csv"
        request.write_text(json.dumps({"params_r": points.tolist()}))
        answer.unlink(missing_ok=True)
        done = subprocess.run(
            [
                self.program.executable,
                *("log_prob", f"unconstrained_params={request}", "jacobian=1"),
                *("data", f"file={self.data_file}", "random", f"seed={self.seed}"),
                *("output", f"file={answer}", f"sig_figs={_ALL_DIGITS}"),
            ],
            capture_output=True,
            text=True,
            errors="replace",
        )
        lines = answer.read_text().splitlines() if answer.exists() else []
        rows = [line.partition(",")[0] for line in lines if not line.startswith("#")]
        # A kill or a full disk must not pass for a rejection.
        if not rows or (done.returncode and "Exception" not in done.stderr):
            raise self._failure(done.stderr)
        return np.array(rows[1:], dtype=float)

    def _failure(self, output: str) -> InputError:
        # Stan first echoes its arguments, down to the number of threads.
        message = re.split(r"^num_threads.*\n", output, flags=re.MULTILINE)[-1]
        message = _BUILD_NAME.sub(lambda _: repr(self.program.source.name), message)
        lines = list(dict.fromkeys(line.strip() for line in message.splitlines() if line.strip()))
        return InputError(
            f"Stan cannot run {self.program.source} with {self.data_name}:\n"
            + "\n".join(lines[-8:])
        )


def data_as_json(model: StanModel) -> bytes:
    data = _read_json(Path(model.data)) if isinstance(model.data, str | Path) else model.data
    try:
        return dump_stan_json(data or {}).encode()
    except (TypeError, ValueError) as error:
        raise InputError(f"{model.source} cannot take {model.data_name}: {error}") from None


def _read_json(file: Path) -> dict[str, Any]:
    try:
        data = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{file} is not valid JSON: {error}.") from None
    if not isinstance(data, dict):
        raise InputError(f"{file} must hold one JSON object, with a key for each data variable.")
    return data
