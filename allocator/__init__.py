"""The engine of dra-web: values in, values out. docs/python.md describes it.

    report = allocator.simulate(allocator.load("dump.yaml"))

The public names are in `__init__.pyi`. Each is imported on first use, so one part of the engine does not load the rest.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
