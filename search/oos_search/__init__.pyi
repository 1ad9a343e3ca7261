from .api import launch, load
from .results.schema import SearchResult

__all__ = ["SearchResult", "launch", "load"]
