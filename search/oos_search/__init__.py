"""Find the text classifier that best says "none of these". Start with `launch`."""

import lazy_loader

# Names are imported lazily, so that `oos-search --help` does not wait for torch. They are listed in
# `__init__.pyi`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
