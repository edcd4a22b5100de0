"""A workflow job's log, and the one message that it leaves when it fails."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crossbf.errors import CrossbfError

_MARK = "Error: "


@contextmanager
def logged(log: str) -> Iterator[None]:
    """Send all of the process's output to `log`, that of Stan and R included."""
    with open(log, "w") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    # A scheduler cancels with this signal. Leaving by an exception removes the temporary draws.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("The job was cancelled."))
    # A job is short, and much of it would go on searching the imported libraries for garbage.
    gc.freeze()
    try:
        yield
    except CrossbfError as error:
        sys.exit(f"{_MARK}{error}")
    except Exception as error:
        traceback.print_exc()
        sys.exit(f"{_MARK}An unexpected {type(error).__name__}: {error}")
    gc.freeze()


def failure_message(log: str | Path) -> str:
    text = Path(log).read_text(errors="replace") if Path(log).exists() else ""
    _, mark, message = f"\n{text}".partition(f"\n{_MARK}")
    return message.strip() if mark else "The job was stopped, perhaps for its memory or time limit."
