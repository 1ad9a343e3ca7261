"""The error for a failure at run time. Bad input raises `InputError` instead."""


class SearchFailedError(RuntimeError):
    """A search could not be finished. The message is one line, and says where to look."""
