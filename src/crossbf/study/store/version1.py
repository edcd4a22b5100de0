"""Results of format version 1, which kept no list of their files.

Their fits have no fingerprint, so none is reused. The files are claimed as crossbf's own, and each
analysis's folder gets the provenance that it lacked.
"""

import codecs
from pathlib import Path
from typing import Any

from crossbf.study.store.files import file_hash, stored_json
from crossbf.study.store.folders import PROVENANCE, ResultFolder

_FIGURES = "data residuals interaction prior_scale sequential posterior histogram trace".split()  # noqa: SIM905
_SUMMARY = {"summary.csv": b"analysis,model,against,route,log_bf10,bf10,error,verdict,note\n"}
# Each name pattern, with what its first bytes hold.
_OF_STUDY = _SUMMARY | {
    "report.html": b"<title>Bayes factor report</title>",
    **dict.fromkeys(("_run/complete.txt", "_run/agreed.txt", "_run/programs/*.json"), b""),
    **{f"_run/logs/{job}.log": b"" for job in ("compile-*", "write_report", "check_verdicts")},
}
_JOBS = "prepare_data integrate run_bayesfactor judge_routes describe_analysis plot_sweep".split()  # noqa: SIM905
_OF_ANALYSIS = _SUMMARY | {
    "estimates.csv": b"seed,route,log_bf10,mcse,log_ml1,log_ml0,rhat,",
    "posterior.csv": b"model,parameter,mean,mcse,sd,q2.5,",
    "models.csv": b"model,against,log_bf10,bf10,error,best,",
    "effects.csv": b"effect,log_bf_inclusion,error_inclusion,",
    "draws/seed-*/M[01]-chain-*.csv": b"# stan_version_major",
    **{f"{figure}.png": b"Matplotlib" for figure in _FIGURES},
    **{f"{figure}.pdf": b"%PDF" for figure in _FIGURES},
    **{f"work/{name}.json": b"" for name in ("plan", "exact", "bayesfactor", "section")},
    **{f"logs/{job}.log": b"" for job in (*_JOBS, "fit_block-[0-9]", "fit_block-*[0-9][0-9]")},
    **dict.fromkeys(("work/draws.npz", "work/blocks/*.csv"), b""),
}


def _recognised(folder: Path, patterns: dict[str, bytes]) -> dict[str, str]:
    hashes = {}
    for pattern, mark in patterns.items():
        for file in filter(Path.is_file, folder.glob(pattern)):
            with file.open("rb") as content:
                if mark in content.read(1000).removeprefix(codecs.BOM_UTF8):
                    hashes[str(file.relative_to(folder))] = file_hash(file)
    return hashes


def _of_analysis(folder: Path, study: dict[str, Any]) -> dict[str, Any]:
    """A record for an analysis's folder, or an empty one if version 1 did not write it."""
    name, plan = folder.name, stored_json(folder / "work/plan.json")
    inputs = study.get("data_sha256", {}).get(name)
    if inputs is None and "hypotheses" not in plan:
        return {}
    files, data = _recognised(folder, _OF_ANALYSIS), folder / "data.csv"
    if data.is_file():
        # A second config or a failure left no hash of the table, only its length.
        recorded = (inputs or {}).get(f"results/{name}/data.csv")
        rows = data.read_bytes().count(b"\n") - 1
        if file_hash(data) == recorded if recorded else rows == plan.get("rows"):
            files["data.csv"] = file_hash(data)
    record = {"format_version": 1, "data_sha256": {name: inputs or {}}, "files": files}
    if inputs is None:
        return record
    config = study["config"] | {"analyses": {name: study["config"]["analyses"][name]}}
    return study | {"config": config} | record


def adopt(top: ResultFolder, folders: list[ResultFolder]) -> list[ResultFolder]:
    """Claim version 1's files in memory. The folders returned have records to store."""
    study = top.record if top.record and "files" not in top.record else {}
    records = {f: _of_analysis(f.path, study) for f in folders if not f.record and not f.written}
    if study:
        records[top] = study | {"files": _recognised(top.path, _OF_STUDY)}
    adopted = [f for f, record in records.items() if record]
    for folder in adopted:
        if folder is top or not (folder.path / PROVENANCE).exists():
            folder.record = records[folder]
        folder.claim(records[folder]["files"])
    return [folder for folder in adopted if folder.record]
