"""Sample from Stan programs, for a block of seeds."""

import json
import shutil
from itertools import islice
from pathlib import Path
from typing import Any

from crossbf.backends.stan.fit import StoredFit, posterior_of, scratch_folder, stan_seed
from crossbf.backends.stan.model import Sampler, StanModel
from crossbf.backends.stan.streams import streams_of
from crossbf.study.plan import Plan, is_first


def planned_models(plan: Plan) -> dict[str, StanModel]:
    """Read each planned model with its data, by its label."""
    models = {}
    for name, model in plan.models.items():
        data = json.loads((plan.task.plan_file.parent / f"stan_data/{name}.json").read_bytes())
        fields: dict[str, Any] = model | {"source": Path(model["source"]), "data": data}
        models[name] = StanModel(**fields)
    return models


def swept_models(plan: Plan) -> dict[str, StanModel]:
    """Read the models that each seed fits, without a calibration's simulators."""
    models = planned_models(plan)
    return {name: model for name, model in models.items() if not name.startswith("simulate")}


def fit_models(plan: Plan, block: str, draws: Path) -> None:
    """Fit a block of seeds, and store the draws as seed-1/M1.npz and so on."""
    sampler = Sampler(**plan.task.settings["sampler"])
    models, seeds = swept_models(plan), plan.blocks["fit_models"].numbers[block]
    for seed in seeds:
        (draws / f"seed-{seed}").mkdir()
        for name, stream in streams_of(seed, models).items():
            with scratch_folder() as scratch:
                fit = posterior_of(models[name], stan_seed(stream), scratch).sample(sampler)
                variables = {}
                if (name == "M1" and plan.audits) or (is_first(block) and seed == seeds[0]):
                    variables = dict(islice(fit.variables().items(), models[name].max_variables))
                StoredFit(fit.draws, variables).save(draws / f"seed-{seed}/{name}.npz")
                if plan.task.repeats["keep_draws"]:
                    _keep(fit.output_files, name, draws.parent / f"publish/draws/seed-{seed}")
        print(f"Seed {seed} is fitted.", flush=True)


def _keep(files: list[str], name: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for chain, file in enumerate(files, start=1):
        shutil.copy(file, folder / f"{name}-chain-{chain}.csv")
