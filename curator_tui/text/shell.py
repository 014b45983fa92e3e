"""Splitting a shell command line into its simple commands, for guards and for harvest.

It takes any text, in linear time, and runs nothing. `shlex` will not do: it knows no `$(…)` or
here-document, refuses a line that was cut short, and drops the quotes, which can be all that a
repair changed. The hook reads a command before every tool call, so this module imports little.
"""

import posixpath
import re
from typing import NamedTuple

Words = tuple[str, ...]

_TOKEN = re.compile(
    r"(?P<space>[ \t\r]+|\\\r?\n)|(?P<open>[$<>]?\((?!\()|`)|(?P<close>\))"
    r"|(?P<redirect>\d?(?:<<[<-]?|<[&>]?|>[>&|]?)|&>>?)|(?P<end>&&|\|[|&]?|[;&\n])"
    # Arithmetic and ${…} are plain text. Two brackets that open no arithmetic open a subshell.
    r"|\$?\(\((?:[^()]|\([^()]*+\))*+\)\)|(?P<nested>\$?\()|\$\{[^{}]*+\}"
    r"|\$'(?:[^'\\]|\\.)*+'?|'[^']*+'?|\\.|[^ \t\r\n\\$<>()`&|;'\"]+|.",
    re.S,
)
_IN_QUOTES = re.compile(r'(?P<open>\$\((?!\()|`)|[^"\\$`]+|\\.|.', re.S)
_KEYWORDS = frozenset(("if", "then", "elif", "else", "do", "while", "until", "!", "time", "{"))
_CLOSING = frozenset(("fi", "done", "esac", "}"))
_CHANGES_FOLDER = frozenset(
    ("cd", "pushd", "popd", "set-location", "push-location", "pop-location")
)
_DEEPEST, _LONGEST_FOLDER = 20, 500
UNKNOWN_FOLDER = "$?"


class ShellStep(NamedTuple):
    """One program with its arguments, which keep their quotes."""

    words: Words
    folder: str
    """Where it ran, after any `cd` before it. It holds a `$` if that cannot be told."""
    is_filter: bool
    """Whether it only reads the output of the step before."""
    ending: str = ""
    """The operator that follows it, such as `&&`."""
    writes: Words = ()
    """The files that its output is redirected to. A step may be these alone, with no words."""
    document: str = ""
    """Its here-document."""

    @property
    def program(self) -> str:
        return self.words[0] if self.words else ""


class _Level:
    """The command that is being read, at the top or within `(…)`, `$(…)` or backticks."""

    def __init__(self, folder: str, opener: str = "", *, is_data: bool = False) -> None:
        self.folder, self.previous_folder = folder, UNKNOWN_FOLDER
        self.opener, self.is_data = opener, is_data
        self.words: list[str] = []
        self.writes: list[str] = []
        self.documents: list[str] = []
        self.word_start: int | None = None
        self.redirect = ""
        """The operator whose target is the next word."""
        self.is_quoted = self.is_filter = False


class _Reader:
    def __init__(self, text: str, folder: str) -> None:
        self.text, self.at = text, 0
        self.steps: list[ShellStep] = []
        self.levels = [_Level(folder)]
        self.documents: list[tuple[int, str]] = []
        """For each here-document that starts on the next line, its step's index and last line."""

    def read(self) -> list[ShellStep]:
        while len(self.levels) < _DEEPEST:
            level = self.levels[-1]
            token = (_IN_QUOTES if level.is_quoted else _TOKEN).match(self.text, self.at)
            if token is None:
                break
            self._take(level, token)
        while self.levels:
            self._end_step(self.levels.pop(), "", self.at)
        return self.steps

    def _take(self, level: _Level, token: re.Match[str]) -> None:
        kind, text, start = token.lastgroup, token[0], token.start()
        self.at = token.end()
        if kind == "space":
            self._end_word(level, start)
        elif kind == "redirect":
            self._end_word(level, start)
            level.redirect = text.lstrip("0123456789&")
        elif kind == "end":
            self._end_step(level, text, start)
            if text == "\n":
                self._read_documents()
        elif (text == level.opener == "`") or (kind == "close" and level.opener.endswith("(")):
            self._end_step(self.levels.pop(), "", start)
        elif kind == "close":  # The words before it were a pattern of `case`.
            level.words, level.word_start = [], None
        elif text[0] == "#" and level.word_start is None:
            self.at = self._line_end(start)
        else:
            # A bracket within a word opens an array, a function's arguments or a part of a path.
            is_data = text == "(" and level.word_start is not None
            if level.word_start is None and text != "(":
                level.word_start = start
            level.is_quoted ^= text == '"'
            if kind:
                self.levels.append(_Level(level.folder, text, is_data=is_data))

    def _end_word(self, level: _Level, end: int) -> None:
        if level.word_start is None:
            return
        word, operator = self.text[level.word_start : end], level.redirect
        level.word_start, level.redirect = None, ""
        if operator in ("<<", "<<-"):
            level.documents.append(unquoted(word))
        elif operator in (">", ">>", ">|"):
            level.writes.append(word)
        elif not operator and (level.words or not (word in _KEYWORDS or word in _CLOSING)):
            level.words.append(word)

    def _end_step(self, level: _Level, ending: str, end: int) -> None:
        self._end_word(level, end)
        words = () if level.is_data else tuple(level.words)
        if words and words[0].lower() in _CHANGES_FOLDER:
            _change_folder(level, words)
        elif words or level.writes or level.documents:
            self.documents += ((len(self.steps), last) for last in level.documents)
            step = ShellStep(words, level.folder, level.is_filter, ending, tuple(level.writes))
            self.steps.append(step)
        if words or ending != "\n":
            level.is_filter = ending in ("|", "|&")
        level.words, level.writes, level.documents, level.redirect = [], [], [], ""

    def _read_documents(self) -> None:
        for index, last_line in self.documents:
            start = end = self.at
            while self.at < len(self.text):
                line = self.text[self.at : self._line_end(self.at)].rstrip("\r")
                # Agents also close a substitution on that line: `EOF)"`.
                if line.lstrip("\t").partition(")")[0].rstrip() == last_line:
                    self.at += line.index(last_line) + len(last_line)
                    self.at += self.text.startswith("\n", self.at)
                    break
                self.at = end = min(self._line_end(self.at) + 1, len(self.text))
            self.steps[index] = self.steps[index]._replace(document=self.text[start:end])
        self.documents = []

    def _line_end(self, start: int) -> int:
        end = self.text.find("\n", start)
        return len(self.text) if end < 0 else end


def steps(command: str, folder: str = "") -> list[ShellStep]:
    """The simple commands of a line that starts in `folder`, in the order in which they run."""
    return _Reader(command, folder).read()


def _change_folder(level: _Level, words: Words) -> None:
    target = next((word for word in words[1:] if not is_flag(word) and word != "--"), "~")
    goes_back = target == "-" or words[0].lower().startswith("pop")
    folder = level.previous_folder if goes_back else joined(level.folder, unquoted(target))
    level.previous_folder, level.folder = level.folder, folder


def joined(folder: str, path: str) -> str:
    """The path as it is seen from a folder. Both have forward slashes."""
    path = re.sub(r"^\$(?:HOME\b|\{HOME\})", "~", path)
    is_absolute = path[:1] in ("/", "~", "$") or path[1:3] == ":/"
    whole = path if is_absolute else posixpath.join(folder, path)
    if len(whole) > _LONGEST_FOLDER:
        return UNKNOWN_FOLDER
    # `..` must not cancel out a variable.
    return whole if "$" in whole else posixpath.normpath(whole)


def unquoted(word: str) -> str:
    """A word as its program gets it, but with nothing expanded."""
    if not any(mark in word for mark in "\"'\\"):
        return word
    return re.sub(r"""(?s)\$?'([^']*+)'?|"((?:[^"\\]|\\.)*+)"?|\\(.)""", _without_quotes, word)


def _without_quotes(part: re.Match[str]) -> str:
    return re.sub(r'\\(["\\$`])', r"\1", part[2]) if part[2] else part[1] or part[3] or ""


def is_flag(word: str) -> bool:
    return word.startswith("-") and word.strip("-") != ""


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def from_powershell(command: str) -> str:
    """A PowerShell line for `steps` to read. In PowerShell a backtick escapes, and no backslash."""
    without_here_strings = re.sub(r"(?s)@(['\"])\r?\n.*?(?:\n\1@|\Z)", "''", command)
    return without_here_strings.replace("\\", "/").replace("`", "\\")


def patched_files(patch: str) -> Words:
    """The files that a patch for `apply_patch` adds, changes, moves or deletes."""
    named = re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to): ([^\0\r\n]+)", patch)
    return tuple(name.strip() for name in named)
