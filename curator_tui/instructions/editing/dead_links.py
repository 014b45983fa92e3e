"""Links to a moved heading from text that is not Curator's to rewrite."""

from collections.abc import Iterator, Mapping, Sequence

from curator_tui.errors import CuratorError
from curator_tui.instructions.discover import repo_files
from curator_tui.instructions.file_access import FileAccess, RepoFiles
from curator_tui.text.markdown.document import MANAGED
from curator_tui.text.markdown.links import Target, relinked


def dead_links(disk: FileAccess, moved: Mapping[Target, Sequence[Target]]) -> Iterator[str]:
    if not (moved and isinstance(disk, RepoFiles)):
        return
    wanted = [f"#{anchor}".encode() for _, anchor in moved]
    for name in repo_files(disk.root, ".md"):
        found: list[Target] = []

        def note(target: Target, found: list[Target] = found) -> Target:
            found.append(target)
            return target

        try:
            if disk.real_name(name) == name and any(
                map((disk.read(name) or b"").__contains__, wanted)
            ):
                lines = (
                    x for s in disk.document(name).segments if s.kind != MANAGED for x in s.lines
                )
                relinked("\n".join(lines), name, name, note)
        except (CuratorError, OSError):
            continue
        for target in filter(moved.__contains__, dict.fromkeys(found)):
            old, new = "#".join(target), "#".join(moved[target][0])
            yield f"{name} links to {old}, outside our markers. Change that link to {new}."
