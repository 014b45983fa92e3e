"""Errors that are shown to a person as one line, with no traceback."""

import errno
import os


class CuratorError(Exception):
    """A refusal. The message names the cause and says what to do next."""

    def __init__(self, message: str, *, without_flags: str = "") -> None:
        super().__init__(message)
        self.without_flags = without_flags or message
        """The message for a form or a tool, where command-line flags would mean nothing."""


class MissingFieldError(CuratorError):
    """A refusal because a lane needs a field that was not given."""

    def __init__(self, message: str, field: str, *, without_flags: str = "") -> None:
        super().__init__(message, without_flags=without_flags)
        self.field = field


class SecretError(CuratorError):
    """A refusal of text that looks as if it holds a credential. A person may overrule it."""


class ChangedMeanwhileError(CuratorError):
    """A refusal because the entry or file is no longer what the person was looking at."""


class NotAdoptedError(CuratorError):
    """A correction is for text that Curator does not render yet."""

    def __init__(self, file: str) -> None:
        cause = f"Those lines of {file} are not adopted, so Curator cannot change them."
        super().__init__(f"{cause} `curator bootstrap {file}` adopts them.", without_flags=cause)
        self.file = file


def explain(error: CuratorError | OSError) -> str:
    """Word a refusal or a file system failure for a person."""
    if isinstance(error, CuratorError):
        return str(error)
    where = f" {error.filename}" if error.filename else " a file"
    return f"Cannot use{where}: {error.strerror or error}. Fix that and try again."


def is_closed_pipe(error: Exception) -> bool:
    """Whether the reader of our output has gone, which Windows calls an invalid argument."""
    if os.name == "nt" and isinstance(error, OSError) and error.filename is None:
        return error.errno in (errno.EINVAL, errno.EPIPE)
    return isinstance(error, BrokenPipeError)
