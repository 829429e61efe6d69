"""Registering the games' ids with Gymnasium."""

import gymnasium

from .games.catalogue import GAMES, Listing, full_path


def register(listing: Listing) -> None:
    """Make a game known to twentyone by its name, and to Gymnasium by its id."""
    GAMES[listing.name] = listing
    if listing.env_id in gymnasium.registry:  # the package has been reloaded
        return
    entry_point = full_path(listing.env)
    gymnasium.register(
        listing.env_id,
        entry_point=entry_point,
        vector_entry_point=f"{entry_point.partition(':')[0]}:make_vector",
        # The environments make these checks themselves, at a fraction of the wrappers' cost.
        order_enforce=False,
        disable_env_checker=True,
    )


def register_the_catalogue() -> None:
    for listing in GAMES.values():
        register(listing)
