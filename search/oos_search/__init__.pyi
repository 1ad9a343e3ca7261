from .api import launch, load
from .result import SearchResult

__all__ = ["SearchResult", "launch", "load"]
