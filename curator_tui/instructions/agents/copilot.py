"""GitHub Copilot, as its command line loads files."""

import json
from typing import TYPE_CHECKING

from curator_tui.instructions.agents.declaration import COMMON_FILE, Agent, RuleFiles

if TYPE_CHECKING:
    from curator_tui.instructions.agents.loader import Loader


_SUFFIX = ".instructions.md"


def _load(loader: "Loader") -> None:
    loader.load(AGENT.home() / AGENT.home_file)
    loader.load_rules(AGENT.home() / "instructions", _SUFFIX)
    for folder in loader.in_repo:
        for name in (".github/copilot-instructions.md", COMMON_FILE, "CLAUDE.md", "GEMINI.md"):
            path = folder / name
            copies = {file.text for file in loader.result.files}
            if loader.exists(path) and loader.read(path).decode(errors="replace") not in copies:
                loader.load(path, depth=0 if name == "GEMINI.md" else 4)
        loader.load_rules(folder / ".github/instructions", _SUFFIX)
    loader.result.notes.append("This is Copilot's command line; its editors may differ.")


AGENT = Agent(
    "copilot",
    "Copilot",
    main_files=(COMMON_FILE,),
    files=r"\.github/copilot-instructions\.md|\.github/instructions/.+\.md",
    load=_load,
    home_variable="COPILOT_HOME",
    home_folder=".copilot",
    home_file="copilot-instructions.md",
    rules=RuleFiles(
        ".github/instructions",
        _SUFFIX,
        lambda globs: [f"applyTo: {json.dumps(','.join(globs) or '**')}"],
    ),
)
