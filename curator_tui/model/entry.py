"""One thing that is remembered, as the fold of its changes leaves it."""

from typing import Any

from curator_tui.model.lane import Lane
from curator_tui.model.lanes import AWAITS_APPROVAL, LANES, LIVE
from curator_tui.model.strings import one_line

SHORT_ID = 8

CORE_KEYS = (
    *("id", "lane", "status", "text", "title", "why", "tags", "scope", "actor"),
    *("created", "updated", "supersedes", "superseded_by"),
)


def short(identifier: str) -> str:
    return identifier[:SHORT_ID]


class Entry(dict[str, Any]):
    """A document of fields. Keys that start with `_` are the fold's own bookkeeping."""

    @property
    def id(self) -> str:
        return str(self["id"])

    @property
    def short_id(self) -> str:
        return self.id if self.get("scope") == "builtin" else short(self.id)

    @property
    def lane(self) -> Lane:
        return LANES[self["lane"]]

    @property
    def status(self) -> str:
        return str(self["status"])

    @property
    def text(self) -> str:
        return str(self["text"])

    @property
    def is_live(self) -> bool:
        return self["status"] in LIVE

    @property
    def is_verified(self) -> bool:
        """False while it is served on an agent's word alone."""
        return self["status"] != "proposed" and self.get("approved") is not False

    @property
    def version(self) -> str:
        """Differs after any change to the entry."""
        return f"{self['_version']}:{self['status']}"

    @property
    def rank(self) -> str:
        """Sorts by order of creation, the same in every clone."""
        return str(self["_rank"])

    @property
    def headline(self) -> str:
        return one_line(self.get("title") or self.text)

    @property
    def gist(self) -> str:
        """What a filter matches against."""
        parts = (self.get(name) or "" for name in ("title", "text", "why", "instead"))
        words = [*parts, *(self.get("tags") or ())]
        return " ".join(" ".join(words).casefold().split())

    def derive(self) -> None:
        """Fill in the fields that follow from the others, such as why it is not served."""
        self.pop("withheld", None)
        if self.lane.derive:
            self.lane.derive(self)
        if self.get("flagged") and self.status == "proposed":
            self["withheld"] = AWAITS_APPROVAL

    def public(self) -> dict[str, Any]:
        """The entry as `--json` prints it."""
        rest = {key: value for key, value in self.items() if not key.startswith("_")}
        return {key: self.get(key) for key in CORE_KEYS} | rest
