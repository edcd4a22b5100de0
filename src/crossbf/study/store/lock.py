"""One run at a time in a results folder.

The lock names its owner, so it needs no flock, and one that a killed run left can be told apart.
"""

import atexit
import json
import os
import socket
from pathlib import Path
from typing import Any

import psutil

from crossbf.errors import CrossbfError
from crossbf.study.store.folders import stored_json


def _may_be_alive(owner: dict[str, Any], path: Path) -> bool:
    if not owner:
        return True  # it may be writing its name this moment
    if owner["host"] != socket.gethostname():
        return owner["lock"] == str(path.resolve())
    try:
        process = psutil.Process(owner["pid"])
        # A number is reused by later processes, and a copied folder brings the original's lock.
        same = abs(process.create_time() - owner["started"]) < 2
        own_lock = Path(owner["lock"]).exists() and path.samefile(owner["lock"])
        return same and own_lock and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def hold(path: Path) -> None:
    """Take the lock until this process ends."""
    if path.exists() and not _may_be_alive(stored_json(path), path):
        path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    me = {"host": socket.gethostname(), "pid": os.getpid(), "lock": str(path.resolve())}
    try:
        with path.open("x") as file:
            json.dump(me | {"started": psutil.Process().create_time()}, file)
    except FileExistsError:
        owner = stored_json(path)
        who = f" (process {owner['pid']} on {owner['host']})" if owner else ""
        raise CrossbfError(
            f"Another run{who} may still be writing to {path.parents[1]}. Let it finish. If it is "
            "gone, repeat your command with --unlock, then without. Finished work is kept."
        ) from None
    atexit.register(path.absolute().unlink, missing_ok=True)
