"""Seeded data whose structure is known."""

from mdltable.simulate.manifolds import climate, manifolds
from mdltable.simulate.traditions import Tradition, tradition

__all__ = ["Tradition", "climate", "manifolds", "tradition"]
