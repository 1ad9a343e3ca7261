"""Find the text classifier that best says "none of these". Start with `launch`."""

import lazy_loader

# Lazy, so that `oos-search --help` does not wait for torch. `__init__.pyi` lists the names.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
