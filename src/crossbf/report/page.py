"""Blocks as HTML, for the page and for a notebook. The templates escape all text."""

import base64
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from crossbf.report import symbols


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("crossbf.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["symbols"] = symbols
    templates.tests["a"] = isinstance
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return templates


def render(template: str, **content: Any) -> str:
    """Fill one of the templates."""
    return _templates().get_template(template).render(**content)
