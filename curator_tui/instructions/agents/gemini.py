"""Gemini CLI."""

from typing import TYPE_CHECKING

from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent, Connection
from curator_tui.model.json_text import from_json

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader


def _load(loader: "Loader") -> None:
    names = list(AGENT.main_files)
    for folder in (AGENT.home(), loader.root / ".gemini"):
        context = loader.settings(folder / "settings.json", from_json).get("context")
        if named := isinstance(context, dict) and context.get("fileName"):
            names = [str(name) for name in (named if isinstance(named, list) else [named])]
    loader.imports_repeat = True
    for folder in (AGENT.home(), *loader.in_repo):
        for name in names:
            loader.load(folder / name, depth=AGENT.import_depth)
    for folder in loader.in_repo:
        for name in (COMMON_FILE, *AGENT.main_files):
            why = "is not read: it is neither imported nor named in context.fileName"
            loader.hide_unless_loaded(folder / name, "not-read", why)


AGENT = Agent(
    "gemini",
    "Gemini",
    main_files=("GEMINI.md",),
    files=r"(\.gemini/)?GEMINI\.md",
    load=_load,
    home_variable="GEMINI_CLI_HOME",
    home_folder=".gemini",
    home_file="GEMINI.md",
    variable_is_home=True,
    import_depth=5,
    skill_folders=(".agents/skills", ".gemini/skills"),
    connection=Connection(".gemini/settings.json", ".gemini/settings.json", "BeforeAgent"),
)
