"""Files as they would be after some edits."""

from curator_tui.files import decode
from curator_tui.instructions.file_access import FileAccess
from curator_tui.instructions.plan import FileChange


class Texts:
    def __init__(self, disk: FileAccess) -> None:
        self._disk = disk
        self._texts: dict[str, str] = {}

    def before(self, name: str) -> str:
        return decode(self._disk.read(name) or b"", name)[0]

    def get(self, name: str) -> str:
        return self._texts[name] if name in self._texts else self.before(name)

    def set(self, name: str, text: str) -> None:
        self._texts[name] = text

    def changes(self) -> list[FileChange]:
        """A file that is left with nothing in it is deleted."""
        changes = []
        for name, text in self._texts.items():
            old = self._disk.read(name)
            before, encoding = decode(old or b"", name)
            if text != before:
                is_empty = not text.strip("{} \t\r\n")
                changes.append(FileChange(name, old, None if is_empty else encoding.encode(text)))
        return changes
