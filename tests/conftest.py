"""Every test runs with scratch homes, so the machine's own agent settings are never touched."""

import traceback
from pathlib import Path

import pyperclip
import pytest
from hypothesis import HealthCheck, settings

import curator_tui
from curator_tui.model.signatures import SIGNATURES
from tests.support import NO_PRIVILEGE, Repo, use_awkward_git

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

PACKAGE = Path(curator_tui.__file__).parent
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


def pytest_addoption(parser):
    parser.addoption(
        "--awkward-git", action="store_true", help="add tests/awkward.gitconfig to the settings"
    )


@pytest.fixture(autouse=True)
def homes(tmp_path_factory, monkeypatch, pytestconfig):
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
    if pytestconfig.getoption("awkward_git"):
        use_awkward_git()
    return folders


@pytest.fixture(autouse=True)
def no_clipboard(monkeypatch):
    """Windows and macOS always have one, and it holds what the person has copied."""
    monkeypatch.setattr(pyperclip, "copy", pyperclip.init_no_clipboard()[0])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skip a test that cannot make the link that it needs. Curator's own failure is no excuse."""
    try:
        return (yield)
    except OSError as error:
        files = (frame.filename for frame in traceback.extract_tb(error.__traceback__))
        is_ours = any(Path(file).is_relative_to(PACKAGE) for file in files)
        if getattr(error, "winerror", None) == NO_PRIVILEGE and not is_ours:
            pytest.skip("Windows makes symbolic links only in developer mode, and Wine never")
        raise


pytest_runtest_setup = pytest_runtest_call


@pytest.fixture
def repo(tmp_path):
    """An empty git repository."""
    return Repo.init(tmp_path / "repo")
