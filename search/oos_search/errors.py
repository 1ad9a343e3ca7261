"""A failure while running, as opposed to bad input."""


class SearchFailedError(RuntimeError):
    """A search could not be finished. The message is one line, and says where to look."""
