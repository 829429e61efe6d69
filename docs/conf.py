"""Sphinx's settings, for `make docs`."""

project = "twentyone"
extensions = ["myst_parser"]
myst_heading_anchors = 3
html_theme = "furo"
html_title = "twentyone"
html_show_copyright = False
nitpicky = True
