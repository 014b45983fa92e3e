"""Every test runs with scratch homes, so the machine's own agent settings are never touched."""

import pytest
from hypothesis import HealthCheck, settings

from curator_tui.model.signatures import SIGNATURES
from tests.support import Repo

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

SCRATCH = ("HOME", "CURATOR_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
UNSET = (
    *("CURATOR_ACTOR", "GEMINI_CLI_HOME", "COPILOT_HOME", "BLACKBOX_STATE_DIR"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "CLAUDE_PROJECT_DIR"),
    *("DISPLAY", "WAYLAND_DISPLAY", "SSH_CONNECTION", "VISUAL", "EDITOR"),
    *("NO_COLOR", "FORCE_COLOR", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"),
    # The tests may themselves be run by an agent, or from a hook's scope.
    *(variable for signature in SIGNATURES for variable in signature.variables),
    *(f"CURATOR_{name}" for name in ("AGENT", "THREAD", "ISSUE", "PRODUCT", "SUITE", "TEST")),
    "CURATOR_ONLY_WHERE_USED",
)


@pytest.fixture(autouse=True)
def homes(tmp_path_factory, monkeypatch):
    """The scratch folders, by the variable that names each."""
    base = tmp_path_factory.mktemp("homes")
    folders = {name: base / name.lower() for name in SCRATCH}
    folders["HOME"].mkdir()
    (folders["HOME"] / ".gitconfig").write_text(
        "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n"
    )
    for name, folder in folders.items():
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("USERPROFILE", str(folders["HOME"]))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in UNSET:
        monkeypatch.delenv(name, raising=False)
    return folders


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    return Repo.init(tmp_path / "repo")
