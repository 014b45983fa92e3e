"""`Loads`: the report of what an agent loads. `loader.py` makes it; `curator loads` prints it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from curator_tui.instructions.agents.declaration import Agent
from curator_tui.model.strings import fingerprint, one_line, plural
from curator_tui.text.markdown import front_matter

_SHORTEST_REPEAT = 8


class LoadedFile(NamedTuple):
    """A file that an agent loads."""

    path: str
    bytes: int
    tokens: int
    imported_by: str | None
    when: str | None
    """The condition on which it loads; None if it always does."""
    text: str
    """As the model gets it: cut at any limit, and without what the agent strips."""


Cause = Literal["over-limit", "replaced", "not-read", "not-imported", "missing", "unreadable"]


class Hidden(NamedTuple):
    """A file that an agent passes over or cuts off."""

    path: str
    detail: str
    """A sentence that says so."""
    cause: Cause
    from_line: int | None = None
    """The first line that is lost, when the agent stops reading at a limit."""


class Repeat(NamedTuple):
    """A passage that reaches an agent more than once."""

    text: str
    files: list[str]


class Loads(NamedTuple):
    """What one agent loads, in its order, and what it passes over."""

    agent: Agent
    files: list[LoadedFile]
    hidden: list[Hidden]
    notes: list[str]
    memory: Sequence[LoadedFile] = ()
    """Those of the files that hold the agent's own notes."""

    @property
    def at_start(self) -> list[LoadedFile]:
        return [file for file in self.files if file.when is None]

    def paragraphs(self) -> Iterator[tuple[str, str]]:
        """Each passage of text, with the path of its file."""
        from curator_tui.text.markdown.blocks import blocks
        from curator_tui.text.markdown.document import split_lines

        for file in self.files:
            lines = split_lines(file.text)
            lines = lines[front_matter.length(lines) :]
            for block in blocks(lines):
                text = "\n".join(lines[block.start : block.end]).strip().lstrip("-*+ ")
                if block.kind not in ("heading", "divider", "html") and not text.startswith("@"):
                    yield file.path, text

    def repeats(self) -> list[Repeat]:
        seen: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for path, text in self.paragraphs():
            if len(text) >= _SHORTEST_REPEAT:
                # A rule for some paths has this prefix in AGENTS.md, but not in a rule file.
                bare = text.partition("`: ")[2] if text.startswith("In files matching") else text
                seen[fingerprint(bare)].append((path, text))
        paths = [file.path for file in self.files]
        return [
            Repeat(one_line(copies[0][1]), [path for path, _ in copies])
            for copies in seen.values()
            if len({path for path, _ in copies}) > 1 or paths.count(copies[0][0]) > 1
        ]

    def to_dict(self) -> dict[str, object]:
        return {
            "agent": self.agent.name,
            "bytes": sum(file.bytes for file in self.at_start),
            "tokens": sum(file.tokens for file in self.at_start),
            "files": [file._asdict() for file in self.files],
            "twice": [repeat._asdict() for repeat in self.repeats()],
            "hidden": [hidden._asdict() for hidden in self.hidden],
            "notes": self.notes,
        }

    def summary(self) -> list[str]:
        """The report as lines of plain text."""
        lines = [f"{'bytes':>8} {'tokens':>7}  file, in load order"]
        for file in self.files:
            how = f", imported by {file.imported_by}" if file.imported_by else ""
            when = f" ({file.when})" if file.when else ""
            lines.append(f"{file.bytes:>8,} {file.tokens:>7,}  {file.path}{how}{when}")
        totals = (sum(f.bytes for f in self.at_start), sum(f.tokens for f in self.at_start))
        lines.append("{:>8,} {:>7,}  in every prompt (tokens are estimated)".format(*totals))
        repeats = [f"{one_line(r.text, 60)} ({', '.join(r.files)})" for r in self.repeats()]
        if len(repeats) > 10:
            repeats[10:] = [f"and {plural(len(repeats) - 10, 'more passage')}"]
        hidden = [hidden.detail for hidden in self.hidden]
        sections = {"Arrives twice": repeats, "Hidden or cut off": hidden, "Notes": self.notes}
        for heading, rows in sections.items():
            lines += ["", heading, *(f"  {row}" for row in rows)] if rows else []
        return lines
