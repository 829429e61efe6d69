"""Rendering HTML pages from Jinja templates."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_LOADER = FileSystemLoader(Path(__file__).parents[1])
_TEMPLATES = Environment(loader=_LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True)


def render_page(template: str, **content: Any) -> str:
    """Render a template, given by its path within `evaluations/`. Content is escaped unless it is marked as safe."""
    return _TEMPLATES.get_template(template).render(**content)
