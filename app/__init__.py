"""Blackjack and Twenty-One for reinforcement learning, with an exact score for every policy.

Importing the package registers the environments. The rest is listed in `__init__.pyi`, and loads on first use.
"""

import lazy_loader

from .aliases import install_aliases
from .registration import register_the_catalogue

__version__ = "1.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

install_aliases()
register_the_catalogue()
