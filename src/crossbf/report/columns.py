"""How wide a table's columns are on paper."""

from statistics import mean

from crossbf.report.tables import TextTable

_CHARACTERS_A_LINE, _GAP = 124, 3
_LONGEST_UNBROKEN, _LEAST_FOR_WORDS = 24, 12


def shares_of_line(table: TextTable) -> list[float]:
    """Give each column its share of the line, gap included. Numbers never wrap, and words may."""
    least, whole, usual = [], [], []
    for place, (name, *cells) in enumerate(zip(table["header"], *table["rows"], strict=True)):
        lengths = [len(cell) for cell in cells if cell] or [0]
        unbroken = max(lengths) + (3 if any("e+" in cell or "e-" in cell for cell in cells) else 2)
        if place < table["n_text"]:
            word = max((len(word) for cell in cells for word in cell.split(" ")), default=0)
            unbroken = max(min(word, _LONGEST_UNBROKEN), min(max(lengths), _LEAST_FOR_WORDS))
        least.append(_GAP + max(unbroken, *(len(word) + 2 for word in name.split(" "))))
        whole.append(max(least[-1], _GAP + max(lengths), _GAP + len(name)))
        usual.append(max(least[-1], _GAP + mean(lengths)))
    # Where not all fits, a column gets room for its usual cell rather than for its longest.
    wanted = whole if sum(usual) <= _CHARACTERS_A_LINE else usual
    start = usual if wanted is whole else least
    spare = max(_CHARACTERS_A_LINE - sum(start), 0) / max(sum(wanted) - sum(start), 1)
    widths = [low + (high - low) * min(spare, 1) for low, high in zip(start, wanted, strict=True)]
    return [width / sum(widths) for width in widths]


def relative_size(table: TextTable) -> float:
    """The size of a table's type, as a share of the usual one. Many columns need less."""
    cells = list(zip(table["header"], *table["rows"], strict=True))[table["n_text"] :]
    numbers = sum(_GAP + max(5, *map(len, column[1:])) for column in cells)
    return max(min(1, _CHARACTERS_A_LINE / (numbers + 20 * table["n_text"] + 1)), 0.7)
