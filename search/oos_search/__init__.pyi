from .api import launch, load
from .results import SearchResult

__all__ = ["SearchResult", "launch", "load"]
