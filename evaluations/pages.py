"""Filling in the HTML templates that lie beside this file. All that goes into one is escaped unless it says not."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).parent)
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)


def page(template: str, **content: Any) -> str:
    return _templates().get_template(template).render(**content)
