"""A pytest plugin that makes up for what Wine does differently from Windows."""

import _winapi
import io
import os
import subprocess

import gitshim

from tests.support import NO_PRIVILEGE

SHIM = "c:\\bin\\git.exe"


class QuickGit:
    """The shim as a call in this process. Wine takes half a second to start it as a program."""

    def __init__(self, args, *, cwd=None, env=None, encoding=None, text=False, **_):
        self.args, self.returncode, self._encoding = args, None, encoding or (text and "utf-8")
        self._where = os.path.abspath(cwd or "."), dict(env or os.environ)

    def communicate(self, input=None, timeout=None):
        stdin = input.encode() if isinstance(input, str) else input or b""
        self.returncode, *streams = gitshim.call(map(str, self.args[1:]), stdin, *self._where)
        return [data.decode(self._encoding) if self._encoding else data for data in streams]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def __getattr__(self, name):
        if name != "stdout":
            raise AttributeError(name)
        self.stdout = io.BytesIO(self.communicate()[0])
        return self.stdout

    def poll(self):
        return self.returncode

    def kill(self):
        """Git has ended by the time that a call returns."""


class Popen(subprocess.Popen):
    def __new__(cls, args, *more, **options):
        is_git = isinstance(args, list) and str(args[0]).lower() in ("git", SHIM)
        return QuickGit(args, **options) if is_git else super().__new__(cls)


def refuse_link(*_, **__):
    """As Windows does outside developer mode. Wine would report success and make nothing."""
    raise OSError(0, "A required privilege is not held by the client", None, NO_PRIVILEGE)


subprocess.Popen = Popen
os.symlink = refuse_link
del _winapi.CopyFile2  # It crashes Wine, and shutil does without it.
