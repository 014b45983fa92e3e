"""Giving a repo a history, and asking what in a text is stale."""

import json

from curator_tui.checks.references.finder import ReferenceFinder, corrected


def add(repo, *names):
    for name in names:
        repo.write(name, f"the contents of {name}\n" * 5)
    repo.commit("Add files")


def remove(repo, *names, message="Drop files"):
    repo.git("rm", "-r", "--quiet", *names)
    repo.commit(message)
    return head(repo)


def move(repo, old, new):
    (repo.root / new).parent.mkdir(parents=True, exist_ok=True)
    repo.git("mv", old, new)
    repo.commit("Move things")
    return head(repo)


def head(repo):
    return repo.git("rev-parse", "HEAD").strip()


def package(repo, folder="", name="app", **scripts):
    repo.write(f"{folder}package.json", json.dumps({"name": name, "scripts": scripts}))
    repo.commit("Change the scripts")


def change(repo, name, content, message="Change it"):
    repo.write(name, content)
    repo.commit(message)
    return head(repo)


def find(repo, text, *folders, **context):
    return ReferenceFinder(repo.root).find(text, folders or ("",), **context)


def names(repo, text, *folders, **context):
    return [stale.reference for stale in find(repo, text, *folders, **context)]


def fixed(repo, text, *folders):
    (stale,) = find(repo, text, *folders)
    return corrected(text, stale)
