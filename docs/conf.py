"""Sphinx's settings for the manual. `./run docs` builds it."""

import sys
from pathlib import Path

import crossbf

sys.path.append(str(Path(__file__).parent))

project, release, author = "crossbf", crossbf.__version__, "The crossbf developers"
project_copyright = author
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "key_tables"]
myst_heading_anchors = 4
autodoc_typehints = "none"
default_role = "literal"
html_theme = "furo"
html_title = f"crossbf {release}"
html_show_sourcelink = False
