"""The ways in which a download fails for good."""

from cssam.core.errors import InputError


class DownloadError(InputError):
    """No whole file arrived."""


class NotFound(DownloadError):
    """The server or the mirror does not have the file."""


class Unreachable(DownloadError):
    """Nothing answered."""
