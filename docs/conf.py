"""Sphinx's settings, for `make docs`."""

import ast
import inspect
import re
import textwrap
from dataclasses import is_dataclass

project = "twentyone"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
html_theme = "furo"
html_title = "twentyone"
html_show_copyright = False
html_static_path = ["static"]
html_css_files = ["manual.css"]
nitpicky = True
nitpick_ignore_regex = [
    ("py:(class|obj|data|exc)", ".*")
]  # other libraries' types, which are left as plain names

default_role = "code"
napoleon_google_docstring = False
autodoc_mock_imports = ["gymnax"]
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
python_use_unqualified_type_names = True


def _keep_first_line_whole(app, what, name, thing, options, lines):
    """Stop napoleon from reading all before a colon in an attribute's first line as its type."""
    if what in ("attribute", "property") and lines:
        lines[0] = f": {lines[0]}"


def _add_types_as_written(app, what, name, thing, options, lines):
    """Give parameters the types that the source writes, such as `PolicyLike`, in place of all that those stand for."""
    described = re.findall(r"^:param (\w+):", "\n".join(lines), re.MULTILINE)
    if described and not is_dataclass(thing):
        source = textwrap.dedent(
            inspect.getsource(thing.__init__ if what == "class" else thing)
        )
        for node in ast.walk(ast.parse(source).body[0].args):
            if isinstance(node, ast.arg) and node.arg in described:
                place = next(
                    index
                    for index, line in enumerate(lines)
                    if line.startswith(f":param {node.arg}:")
                )
                lines.insert(place, f":type {node.arg}: {ast.unparse(node.annotation)}")


def setup(app):
    app.connect(
        "autodoc-process-docstring", _keep_first_line_whole, priority=400
    )  # before napoleon, at 500
    app.connect("autodoc-process-docstring", _add_types_as_written, priority=600)
