"""The globs that limit an entry to some files: one spelling to store, and one for each matcher.

A stored glob means what it would in `.gitignore`, with two additions. `{a,b}` is either word, and
a name in brackets, such as `[id]` in a web framework's routes, stands for itself.
"""

import contextlib
import re
from collections.abc import Iterable
from itertools import islice, product
from typing import TYPE_CHECKING

from curator_tui.model.strings import composed

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_ROUTE_NAME = r"(?<![^/{,])(\[\[?(?:\.\.\.\w+|[^\W\d]\w+(?:[-=]\w\w+)*)\]\]?)(?![^/.,}])"
"""A whole folder's name, or a file's stem. `*.[ch]` and `[Mm]akefile` are sets of characters."""
_MOST_ALTERNATIVES = 256


def normalised(glob: str) -> str:
    """With forward slashes, no leading `./`, and no escapes around a name in brackets."""
    if "/" in (glob := composed(glob)):
        glob = re.sub(r"\\([\[\]()])", r"\1", glob)
    glob = with_plain_brackets(glob.replace("\\", "/"))
    glob = re.sub(r"\{[^{}]*\}", lambda group: re.sub(r" *([{,}]) *", r"\1", group[0]), glob)
    # `./setup.py` is the one at the root, which a bare `setup.py` would not say.
    glob = re.sub(r"/(\.?/)+", "/", glob)
    if glob.startswith("./"):
        glob = glob[2:] if "/" in glob[2:].rstrip("/") else glob[1:]
    return "**" if glob == "/" else glob


def with_plain_brackets(glob: str) -> str:
    """`[[]id]`, as a rule file escapes a name in brackets, back as `[id]`."""
    return re.sub(r"\[([\[\]])\]", r"\1", glob)


def without_braces(glob: str) -> list[str]:
    """`*.{ts,tsx}` as `*.ts` and `*.tsx`."""
    parts = re.split(r"\{([^{}]*)\}", glob)
    if len(parts) == 1:
        return parts
    choices = [part.split(",") if at % 2 else [part] for at, part in enumerate(parts)]
    once = ("".join(one) for one in islice(product(*choices), _MOST_ALTERNATIVES))
    nested = (one for outer in once for one in without_braces(outer))
    return list(dict.fromkeys(islice(nested, _MOST_ALTERNATIVES)))


def as_gitignore(globs: Iterable[str]) -> list[str]:
    """For a matcher that reads `.gitignore` lines, as Curator's own does."""
    plain = (one for glob in globs for one in without_braces(normalised(glob)))
    return [_with_names_escaped(glob, r"\[") for glob in plain]


def compile_globs(lines: Iterable[str]) -> "GitIgnoreSpec":
    """Patterns as in `.gitignore`. One that cannot be read is passed over, as git does."""
    from pathspec import GitIgnoreSpec  # Slow to import, and many runs need no pattern.

    valid = []
    for line in lines:
        with contextlib.suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)


def as_expressions(globs: Iterable[str]) -> list[tuple[str, bool]]:
    """For a cache: regular expressions, each with whether it includes or, after `!`, excludes."""
    patterns = compile_globs(as_gitignore(globs)).patterns
    return [(one.regex.pattern, bool(one.include)) for one in patterns if one.regex]


def with_literal_names(glob: str) -> str:
    """For a matcher like git's that also reads braces. All matchers know the escape `[[]`."""
    return _with_names_escaped(normalised(glob), "[[]")


def from_the_root(globs: Iterable[str]) -> list[str]:
    """For a matcher that takes a glob for a file's whole path, as an editor's does."""
    found = []
    for glob in map(with_literal_names, globs):
        negation, glob = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
        is_anywhere = "/" not in glob.rstrip("/") and glob != "**"
        whole = negation + ("**/" if is_anywhere else "") + glob.strip("/")
        if glob.endswith("/"):
            found.append(f"{whole}/**")
        elif re.search(r"[*.]", whole.rpartition("/")[2]):
            found.append(whole)
        else:
            found += [whole, f"{whole}/**"]  # It may be a file or a folder.
    return list(dict.fromkeys(found))


def are_the_same(these: Iterable[str], those: Iterable[str]) -> bool:
    """Whether two lists differ only as two agents' spellings of one list do."""
    one, other = (
        {plain for glob in from_the_root(globs) for plain in without_braces(glob)}
        for globs in (these, those)
    )
    return one == other


def _with_names_escaped(glob: str, bracket: str) -> str:
    return re.sub(_ROUTE_NAME, lambda name: name[0].replace("[", bracket), glob)
