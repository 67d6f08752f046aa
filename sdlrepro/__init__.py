"""Supervised dictionary learning (Mairal, Bach, Ponce, Sapiro and Zisserman, NIPS 2008).

Only the names in `__all__` are public. `__init__.pyi` lists them, and each is imported on first
use, so that a job which only plots does not load numba.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
