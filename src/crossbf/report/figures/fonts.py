"""The figures' fonts."""

import re
import uuid
from functools import cache
from pathlib import Path

import matplotlib as mpl
from matplotlib.font_manager import findfont, fontManager, get_font, get_font_names

_WHOLE, _COMMON = "DejaVu Sans", "crossbf Sans"
_COMMON_CHARACTERS = [*range(0x20, 0x100), *map(ord, "\u2212…≤≥δητ")]
_FAMILY_NAMES = (1, 4, 6, 16)  # their places in a font's table of names
# Any installed fonts with Chinese, Japanese and Korean characters follow Matplotlib's own.
_WIDE_FONTS = re.compile(
    "CJK|Source Han|PingFang|Hiragino|YaHei|SimHei|WenQuanYi|Malgun|Arial Unicode"
)


@cache
def families() -> list[str]:
    """List the fonts in which a character is sought, in their order.

    The first is a small part of the second. To embed the whole font in a PDF takes as long as all
    else about a figure does.
    """
    file = Path(mpl.get_cachedir(), f"crossbf-sans-{mpl.__version__}.ttf")
    if not file.exists():
        _write_common_part(file)
    fontManager.addfont(file)
    return [_COMMON, _WHOLE, *sorted(filter(_WIDE_FONTS.search, get_font_names()))[:3]]


def _write_common_part(file: Path) -> None:
    from fontTools import subset

    options = subset.Options(layout_features=[], legacy_kern=True, name_IDs=["*"])
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    font, subsetter = subset.load_font(findfont(_WHOLE), options), subset.Subsetter(options)
    subsetter.populate(unicodes=_COMMON_CHARACTERS)
    subsetter.subset(font)
    for record in font["name"].names:
        if record.nameID in _FAMILY_NAMES:
            record.string = _COMMON.replace(" ", "-") if record.nameID == 6 else _COMMON
    partial = file.with_suffix(f".{uuid.uuid4().hex}")  # jobs may do this at the same time
    font.save(partial)
    partial.replace(file)


@cache
def known_characters() -> set[int]:
    """Return the codes of the characters that some font has."""
    return {code for name in families() for code in get_font(findfont(name)).get_charmap()}
