"""Links, anchors and `@path` imports, and rewriting them for text that moves between files."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from urllib.parse import quote, unquote

from curator_tui.text.markdown.blocks import code_lines
from curator_tui.text.prose import fenced_lines

Target = tuple[str, str]
"""A path from the repo's root, and an anchor without its `#`."""

_BEFORE = r"""\]\(\s*|(?m:^) {0,3}\[(?!\^)[^\]\n]{1,200}\]:[ \t]*|\b(?:href|src)=["']"""
_ADDRESS = r"""<[^<>\n]{1,500}>|(?:[^\s()<>"']|\([^\s()]{0,100}\)){1,500}"""
_LINK = f"(?:{_BEFORE})(?:{_ADDRESS})"


def is_definition(source: str) -> bool:
    """Whether this text starts with a link definition, such as `[docs]: https://example.com`."""
    return bool(re.match(r" {0,3}\[[^\]]+\]:", source))


def definitions(lines: Sequence[str]) -> dict[str, str]:
    """By each line that defines a link, its label in lower case."""
    code = fenced_lines(lines)
    found = (line for at, line in enumerate(lines) if at not in code and is_definition(line))
    return {str(line): line.strip()[1:].partition("]")[0].casefold() for line in found}


def anchors(titles: Iterable[str]) -> list[str]:
    """The anchor of each of a file's headings, as GitHub makes them."""
    seen: Counter[str] = Counter()
    found = []
    for title in titles:
        words = re.sub(r"\]\([^)]*\)", "", title).strip().lower()
        anchor = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        found.append(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
        seen[anchor] += 1
    return found


def relative(path: str, file: str) -> str:
    """How a link in `file` names `path`."""
    return posixpath.relpath(f"/{path}", posixpath.dirname(f"/{file}"))


def link_to(path: str, file: str) -> str:
    return f"[{path}]({_escaped(relative(path, file))})"


def relinked(text: str, old_file: str, new_file: str, follow: Callable[[Target], Target]) -> str:
    """Text from `old_file` as it must read in `new_file`. `follow` says where a target went."""

    def rewritten(address: str) -> str:
        if re.match(r"(?i)[a-z][a-z0-9+.-]*:|//|[~{$?]", address):
            return address
        written, _, anchor = address.partition("#")
        base = "" if written.startswith("/") else posixpath.dirname(old_file)
        path = posixpath.normpath(posixpath.join(base, unquote(written).lstrip("/")))
        before = (path if written else old_file, unquote(anchor))
        path, new_anchor = after = follow(before)
        stays_valid = written and (written[0] == "/" or base == posixpath.dirname(new_file))
        if after == before and (stays_valid or old_file == new_file):
            return address
        if written.startswith("/"):
            spelled = f"/{path}"
        elif path.startswith("../"):
            spelled = "../" * new_file.count("/") + path
        else:
            spelled = "" if path == new_file and new_anchor else relative(path, new_file)
        slash = "/" if written.endswith("/") else ""
        return _escaped(spelled) + slash + (f"#{new_anchor}" if new_anchor else "")

    def change(found: str) -> str:
        if found.startswith("@"):
            is_a_file = re.search(r"(?i)\.(md|txt|json)\W?$", found) and found[1] != "/"
            return f"@{rewritten(found[1:])}" if is_a_file else found
        lead = re.match(_BEFORE, found)
        at = lead.end() if lead else 0
        is_bracketed = found[at:].startswith("<")
        address = rewritten(found[at:].strip("<>"))
        return found[:at] + (f"<{address}>" if is_bracketed else address)

    if not re.search(r"\][(:]|href=|src=|@", text):
        return text
    return "\n".join(replace_in_prose(text.split("\n"), f"{_LINK}|{IMPORT}", change))


def _escaped(path: str) -> str:
    return re.sub(r"[ ()]", lambda match: quote(match[0]), path)


IMPORT = r"(?<!\S)@[A-Za-z./~]\S*"
_CODE_SPAN = r"(?<!`)(?P<ticks>`+)(?!`)(?:(?!\n\n).)+?(?<!`)(?P=ticks)(?!`)"


def replace_in_prose(lines: Sequence[str], pattern: str, change: Callable[[str], str]) -> list[str]:
    """Rewrite the matches that stand outside code blocks and code spans."""
    finder = re.compile(f"(?s){_CODE_SPAN}|(?P<found>{pattern})")
    rewritten: list[str] = []
    for is_code, stretch in _stretches(lines):
        text = "\n".join(stretch)
        if not is_code:
            text = finder.sub(lambda match: change(match[0]) if match["found"] else match[0], text)
        rewritten += text.split("\n")
    return rewritten


def _stretches(lines: Sequence[str]) -> Iterator[tuple[bool, Sequence[str]]]:
    code, start = code_lines(lines), 0
    for at in range(1, len(lines) + 1):
        if at == len(lines) or (at in code) != (start in code):
            yield start in code, lines[start:at]
            start = at
