"""Progress bars. The mathematics gets only their `tick`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TextIO

from tqdm import tqdm

# A job's own output goes to its log, so it names the terminal here, and the words before a label.
DESTINATION: ContextVar[tuple[TextIO | None, str]] = ContextVar("progress", default=(None, ""))


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Callable[[], object]]:
    """Yield the function that counts a step. The bar appears only after two seconds."""
    stream, prefix = DESTINATION.get()
    stream = stream or sys.stderr
    pace = {"delay": 2, "mininterval": 1 if stream.isatty() else 5}
    with tqdm(desc=prefix + label, total=total, file=stream, leave=False, **pace) as bar:
        yield bar.update


def say(text: str) -> None:
    """Print a line where the progress bars go."""
    print(text, file=DESTINATION.get()[0] or sys.stderr, flush=True)
