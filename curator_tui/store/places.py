"""Where the stores are. The hook asks after every tool call, so this does without `pathlib`."""

import os

from curator_tui.git import common_folder_name, top_of

STORE_FOLDER = ".curator"


def global_store() -> str:
    if home := os.environ.get("CURATOR_HOME"):
        return os.path.abspath(os.path.expanduser(home))
    from platformdirs import user_data_dir

    return user_data_dir("curator", appauthor=False)


def root_of(start: str, home: str | None) -> str:
    """The nearest folder with a store or a git checkout, else `start` itself.

    `home` is the global store, which does not count even if it has a project store's name.
    """
    folder, personal = start, home and os.path.realpath(os.path.expanduser(home))
    while True:
        store, git = os.path.join(folder, STORE_FOLDER), os.path.join(folder, ".git")
        # Codex's sandbox mounts an empty `.git` in the folder where it starts.
        if os.path.isfile(git) or os.path.lexists(os.path.join(git, "HEAD")):
            return folder
        if os.path.isdir(store) and os.path.realpath(store) != personal:
            return folder
        if folder == (folder := os.path.dirname(folder)):
            return start


def private_store(root: str) -> str | None:
    """The private store's folder, inside git's own, where no commit or `git clean` reaches."""
    return in_git_folder(root, "private")


def in_git_folder(root: str, name: str) -> str | None:
    """A folder for this store inside git's own, which all worktrees of the repo share."""
    if not (top := top_of(root)) or not (common := common_folder_name(top)):
        return None
    # A monorepo may have a store in each of several folders.
    below = os.path.relpath(root, top).replace(os.sep, "%")
    name = name if below == "." else f"{name}-{below}"
    return os.path.normpath(os.path.join(common, "curator", name))
