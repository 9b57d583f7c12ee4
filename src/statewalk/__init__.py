"""Model-based testing: the fewest tests that give a stated guarantee.

The names below are imported on first use, so a command pays only for what it needs.
`__init__.pyi` lists them, for type checkers and for the loader alike.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
