"""What the environments share: their base classes, compiled loops, infos and construction."""
