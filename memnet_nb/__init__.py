"""Memory networks that answer questions and pick replies, and show every hop."""

import lazy_loader

__version__ = "0.2.0"

# The public names stand in __init__.pyi. Each is imported on first use, since torch takes seconds to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
