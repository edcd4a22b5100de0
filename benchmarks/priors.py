"""What the check of priors says about posteriordb's programs, and its time and memory."""

import argparse
import json
import resource
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
from measure import cpu_seconds, show

from crossbf import InputError
from crossbf.backends.stan.model import StanModel
from crossbf.programs.check import checked


def verdict_of(model: StanModel) -> str:
    try:
        (found,) = checked([model])
    except InputError:
        return "stops"
    problems = [problem for doubt in (found.doubts or {}).values() for problem in doubt.problems]
    if any("missing or improper" not in problem or "But if" in problem for problem in problems):
        return "not known"
    return "improper" if problems else "corrected" if found.remarks else "proper"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="posterior_database in stan-dev/posteriordb")
    database, rows = parser.parse_args().database, []
    for file in sorted(database.glob("posteriors/*.json")):
        names = json.loads(file.read_text())
        if not (zipped := database / f"data/data/{names['data_name']}.json.zip").is_file():
            continue
        with ZipFile(zipped) as archive:
            data = json.loads(archive.read(archive.namelist()[0]))
        start = cpu_seconds()
        verdict = verdict_of(StanModel(database / f"models/stan/{names['model_name']}.stan", data))
        rows.append({"Posterior": file.stem, "Verdict": verdict, "CPU s": cpu_seconds() - start})
    table = pd.DataFrame(rows)
    unsettled = table[table["Verdict"].isin(["stops", "not known"])]
    show("What stops or is not known", unsettled.to_dict("records"))
    tally = table.groupby("Verdict")["CPU s"].agg(["count", "median", "max"])
    show("All posteriors, and their CPU seconds", tally.reset_index().to_dict("records"))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
