"""How many clean files the reader stops, in two sets of 5,000, and with which messages."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import show

FILES = 5000


def main(seed: int = 100) -> None:
    from data import clean_files  # measure puts the tests' helpers on the path

    sets = {
        "files of measurements": (clean_files.KINDS, clean_files.clean_file),
        "tables of counts, cases and studies": (clean_files.TABLES, clean_files.clean_table),
    }
    for name, (kinds, make) in sets.items():
        with TemporaryDirectory() as folder:
            found = clean_files.stops(Path(folder) / "data.csv", FILES, seed, kinds, make)
        rows = [
            {"files": count, "kind": kind, "message": message}
            for (kind, message), count in found.most_common()
        ]
        show(f"Of {FILES:,} clean {name}, {found.total()} stopped", rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
