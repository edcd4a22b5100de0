"""The stops for ordered categories that are no scale from low to high."""

from crossbf.data.advice import is_in_a_file
from crossbf.data.dataset import UncheckedTable
from crossbf.data.reading.codes import non_answers
from crossbf.data.reading.numbers import is_number
from crossbf.data.reading.options import option
from crossbf.data.source import File
from crossbf.errors import InputError
from crossbf.model.factors import is_ordered, make_factor


def check_scale(table: UncheckedTable, name: str, file: File) -> None:
    """Stop if a column's order was never declared, or has an answer such as Not sure at one end."""
    column = table.data.frame[name]
    if not is_ordered(column):
        return
    levels = make_factor(name, column.dropna().array).levels
    if name in table.nominal and len(levels) > 2 and not all(map(is_number, levels)):
        raise InputError(
            f"The order of {name!r} is not known, since it was saved as a factor without one. Save "
            "it as an ordered factor or, for a formula, list its values from low to high under "
            f"levels: {', '.join(levels)}."
        )
    for label in (label for label in non_answers(levels) if label not in file.real_in(name)):
        advice = f"Leave it out with .cat.remove_categories({label!r}) or, if it is one, rename it."
        if is_in_a_file(file):
            advice = (
                f"Leave it out with {option('missing', label, [name])}, or keep it with "
                f"{option('real', label, [name])}."
            )
        raise InputError(
            f"In {name!r} ({' < '.join(levels)}), {label!r} may be no point of the scale. {advice}"
        )
