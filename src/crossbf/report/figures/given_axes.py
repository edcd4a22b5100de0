"""A caller's own axes, in the place of a whole figure."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

# Of a panel's share of the axes, so much is left for its labels.
_MARGIN = 0.2


class GivenAxes:
    """Takes the calls that crossbf makes to a figure. One panel is the axes, and more divide it."""

    def __init__(self, whole: Axes) -> None:
        self.whole, self.axes = whole, [whole]
        self.suptitle, self.supxlabel = whole.set_title, whole.set_xlabel
        self.supylabel, self.text = whole.set_ylabel, whole.text

    def subplots(self, rows: int = 1, columns: int = 1, squeeze: bool = True, **keys: Any) -> Any:
        if rows * columns > 1:
            self.whole.set(frame_on=False, xticks=[], yticks=[])
            self.axes, size = [], np.array([1 / columns, 1 / rows])
            for row, column in np.ndindex(rows, columns):
                corner = size * [column + _MARGIN, rows - 1 - row + _MARGIN]
                shared: dict[str, Any] = {
                    k: self.axes[0] for k in ("sharex", "sharey") if self.axes and keys.get(k)
                }
                bounds = (*corner, *size * (1 - 1.5 * _MARGIN))
                self.axes.append(self.whole.inset_axes(bounds, **shared))
        grid = np.array(self.axes).reshape(rows, columns)
        return grid.squeeze()[()] if squeeze else grid

    def legend(self, *entries: Any, loc: str = "", ncols: int = 1, **keys: Any) -> Any:
        """Put it inside the axes, wherever a whole figure would have it."""
        return self.whole.legend(*(entries or self.axes[0].get_legend_handles_labels()), **keys)

    def colorbar(self, image: Any, **keys: Any) -> Any:
        return self.whole.figure.colorbar(image, ax=self.whole, **keys)

    def get_figheight(self) -> float:
        return 0.0

    def set_figheight(self, inches: float) -> None:
        """The caller's figure keeps its size."""
