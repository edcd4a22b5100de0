"""Whether two simulator programs produce the data of two models."""

import json
from typing import Any

from crossbf.backends.stan.model import StanModel
from crossbf.backends.stan.source import stanc
from crossbf.errors import InputError
from crossbf.programs.check import DENSITY, ParsedProgram
from crossbf.programs.priors.increments import observed_variates


def check_simulators(simulators: list[StanModel], models: list[StanModel]) -> None:
    """Stop unless both simulators generate the same data, and both models can read them."""
    replaced = [{name for model in models for name in _replaced(one, model)} for one in simulators]
    if odd := replaced[0] ^ replaced[1]:
        raise InputError(f"Only one of the two simulators generates {', '.join(sorted(odd))}.")


def _replaced(simulator: StanModel, model: StanModel) -> set[str]:
    """Name the model's data that a simulator generates, and check their types and shapes."""
    simulator_trace = ParsedProgram(simulator).traced("generatedquantities")
    model_trace = ParsedProgram(model).traced(*DENSITY)
    if simulator_trace.tape.n_elements:
        raise InputError(
            f"The simulator {simulator.source} has parameters. Draw them from their priors with "
            "_rng functions, in generated quantities."
        )
    generated, wanted = _info(simulator)["generated quantities"], _info(model)["inputs"]
    names = generated.keys() & wanted.keys()
    outcomes = [variate.marks & wanted.keys() for variate in observed_variates(model_trace.tape)]
    for needed in [*filter(None, outcomes), wanted.keys()]:
        if not names.intersection(needed):
            raise InputError(
                f"The simulator {simulator.source} must generate the data of {model.source.name}, "
                f"under the same name: {' or '.join(sorted(needed))}. "
                f"Its generated quantities are: {', '.join(generated) or 'none'}."
            )
    # A size may itself be generated.
    is_fixed = not any(wanted[n]["dimensions"] == 0 and wanted[n]["type"] == "int" for n in names)
    for name in sorted(names):
        shapes = simulator_trace.declarations.shapes[name], model_trace.declarations.shapes[name]
        differs = len(shapes[0]) != len(shapes[1]) or (
            is_fixed and None not in (*shapes[0], *shapes[1]) and shapes[0] != shapes[1]
        )
        if differs or generated[name]["type"] not in ("int", wanted[name]["type"]):
            as_generated, as_read = (
                f"{variables[name]['type']}{list(shape) if shape else ''}".replace("None", "?")
                for variables, shape in zip((generated, wanted), shapes, strict=True)
            )
            raise InputError(
                f"The simulator {simulator.source} generates {name} as {as_generated}, "
                f"and {model.source.name} reads it as {as_read}."
            )
    return set(names)


def _info(model: StanModel) -> dict[str, Any]:
    """Ask Stan's compiler for the types of a program's variables, by block."""
    return json.loads(stanc(model.source, "--info"))
