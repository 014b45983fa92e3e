"""A repo with one of each thing that the Overview finds."""


def neglect(repo):
    for name in ("old", "moved"):
        repo.write(f"src/{name}.py", f"# {name}\n" * 20)
    background = "".join(f"The harbour has pier {n}, where ferry {n} lies. " for n in range(60))
    rules = "- Prices are in `src/old.py`\n- Routes are in `src/moved.py`\n" + "- Be kind " * 70
    repo.write("AGENTS.md", f"## Rules\n\n{rules}\n\n## Architecture\n\n{background}\n")
    repo.write("CLAUDE.md", "Think first\n")
    repo.write(".agents/skills/release/SKILL.md", "Tag it.\n")
    repo.write(".serena/memories/piers.md", "# Piers\n\nThere are nine.\n")
    repo.commit()
    repo.git("rm", "--quiet", "src/old.py")
    repo.git("mv", "src/moved.py", "src/routes.py")
    repo.commit()
    return repo


def every_file(repo):
    """Those in git's own folder too."""
    return {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()}
