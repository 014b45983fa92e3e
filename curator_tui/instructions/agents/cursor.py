"""The declaration of Cursor."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from curator_tui.instructions.agents.declaration import (
    COMMON_FILE,
    LOCAL_SERVER,
    SERVER,
    Agent,
    AgentSetup,
    RuleFiles,
    ServerSetting,
)
from curator_tui.model.globs import from_the_root, without_braces

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader


def _load(loader: "Loader") -> None:
    loader.load(loader.root / ".cursorrules")
    for folder in loader.in_repo:
        loader.load_rules(folder / ".cursor/rules", ".mdc", _condition)
        loader.load(folder / COMMON_FILE)
    if loader.exists(loader.root / "CLAUDE.md"):
        loader.result.notes.append("Cursor may read CLAUDE.md too. That is unconfirmed.")


def _condition(header: dict[str, str]) -> str | None:
    """When a rule file loads, or None for always."""
    from curator_tui.instructions.agents.loader import Loader

    if limited := Loader.for_globs(header):
        return limited
    if header.get("alwaysapply", "").lower() == "true":
        return None
    if header.get("globs"):
        return "for any file"
    return "when the agent asks for it" if header.get("description") else "when mentioned"


def _header(globs: Sequence[str]) -> list[str]:
    # Cursor writes its globs unquoted. It is reported to match neither quoted ones nor braces.
    plain = (one for glob in from_the_root(globs) for one in without_braces(glob))
    line = f"globs: {','.join(plain)}".rstrip()
    return ["description:", line, f"alwaysApply: {json.dumps(not globs)}"]


AGENT = Agent(
    "cursor",
    "Cursor",
    main_files=(COMMON_FILE,),
    files=r"\.cursor/rules/.+\.mdc|\.cursorrules",
    load=_load,
    reads_nested_common_files=True,
    rules=RuleFiles(".cursor/rules", ".mdc", _header),
    connection=AgentSetup(
        lambda: [ServerSetting(".cursor/mcp.json", SERVER)],
        lambda _: [ServerSetting(Path.home() / ".cursor/mcp.json", LOCAL_SERVER)],
        steps=("Check in Cursor's settings that the curator server is switched on.",),
        has_hooks=False,
    ),
)
