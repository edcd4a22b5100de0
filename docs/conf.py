"""Sphinx's settings for the manual. `./run docs` builds it."""

import crossbf

project, release, author = "crossbf", crossbf.__version__, "The crossbf developers"
project_copyright = author
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 4
autodoc_typehints = "none"
default_role = "literal"
html_theme = "furo"
html_title = f"crossbf {release}"
html_show_sourcelink = False
