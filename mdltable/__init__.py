"""Find structure in incomplete tables by minimum description length."""

from mdltable.errors import InputError, MdltableError
from mdltable.version import __version__

__all__ = ["InputError", "MdltableError", "__version__"]
