"""Which calls a guard refuses."""

import pytest

from tests.guards.support import guarded, refusal, reply_to

CASES = {
    ("--run", "git push -f|--force"): (
        [
            "git push -f",
            "git push origin main --force",
            "git push -uf origin x",
            "ls && GIT_TRACE=1 /usr/bin/git -C src -c a=b --no-pager push -f 2>&1 | tail -1",
            "sudo -u me env A=1 timeout -s KILL 60 git push -f",
            'echo "pushed: $(git push -f)"',
            "echo `git push -f`",
            "(cd src; git push \\\n  '--force')",
            "bash -lc 'make && git push -f'",
            "if true; then git push -f; fi",
            "for r in a b; do git push -f $r; done",
            "case $a in x) git push -f;; esac",
            "cat <<'EOF' >/dev/null\nit's data\nEOF\ngit push -f",
            "cat <<EOF\r\ndata\r\nEOF\r\ngit push -f\r\n",
            "(cd /); git push -f",
            "cd / && cd - && git push -f",
            'cd "$(git rev-parse --show-toplevel)" && git push -f',
            "echo $((1 << 2))\ngit push -f # it's fine",
            r"find . -name .git -exec git push -f \;",
        ],
        [
            "git push",
            "git push --force-with-lease",
            "git stash push -f",
            "git push && rm -f x",
            "echo git push -f",
            "echo 'a; git push -f' \"b && git push -f\"",
            "ls # && git push -f",
            "cat <<EOF\n  EOF\ngit push -f\nEOF",
            "git commit -m \"$(cat <<'EOF'\nDon't (ever)\ngit push -f\nEOF\n)\"",
            "git push -f --dry-run",
            "git push -n --force",
            "git push -fn",
            "cd / && git push -f",
            "cd $DIR/.. && git push -f",
            "git -C .. push -f",
            "command -v git push -f",
            "find /tmp -exec git push -f {} +",
            r"find . -exec git push \; -exec rm -f {} +",
        ],
    ),
    ("--run", "npm install|i !-g", "--run", "bun test $", "--run", "tsc"): (
        ["npm i", "npm -w web install x", "bun test --bail", "npx -y tsc@5", "pnpm -F web tsc"],
        ["npm i -g x", "npm run install", "pnpm install", "bun test a.ts", "tsc --version"],
    ),
    ("--run", "npm|pytest|pip", "--run", "git clean"): (
        ["npm test -v", "pytest -v", "git clean -fdx -eenv"],
        ["npm -v", "pip -V", "git clean -xdn"],
    ),
    ("--run", "git push * main|*:main", "--run", "git commit -n"): (
        ["git push -u origin main", "git push origin HEAD:main", "git commit -anm x"],
        ["git push origin main-2", "git push main", "git commit -m -n"],
    ),
    ("--run", "git commit", "--on-branch", "main|release/*"): (
        [
            "git commit",
            "git checkout -- . && git checkout other a.py && git commit",
            "git switch -c x && git checkout release/1 && git commit",
            "git commit && git checkout -b x",
            "git checkout yarn.lock && git checkout src/ && git commit",
            "git switch x && git pull && git switch - && git commit",
        ],
        [
            "git checkout -b x main && git commit",
            "git switch x; git commit",
            "git switch - && git commit",
            "git commit -h",
            "git worktree add .trees/x && cd .trees/x && git commit",
        ],
    ),
    ("--edit", "gen/**", "--edit", "*.{lock,sum}"): (
        [
            "echo x>gen/a",
            "cd gen && cat >> 'a b' <<EOF\nx\nEOF",
            "date | tee -a log web/yarn.lock",
            "sed -i '' -e s/a/b/ go.sum",
            "sed -i.bak s/a/b/ src/../gen/a",
            "perl -0pi -e s/a/b/ gen/a",
            "perl -i -pe s/a/b/ gen/a",
            "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: gen/a\n*** End Patch\nEOF",
        ],
        [
            "cat gen/a > out 2>&1",
            "sed -n 1p gen/a",
            "perl -Mstrict -pe s/a/b/ gen/a",
            "sed -i 's/a/b.lock' notes",
            "echo '> gen/a'",
            "echo x > /tmp/gen/a.lock",
            "echo x > src/gen/a",
        ],
    ),
}


@pytest.mark.parametrize("flags", CASES, ids=" ".join)
def test_breaks_are_refused_and_near_misses_pass(repo, flags):
    guarded(repo, *flags)
    breaks, near_misses = CASES[flags]
    assert [line for line in breaks if not refusal(repo, line)] == []
    assert [line for line in near_misses if refusal(repo, line)] == []


def test_each_agents_edit_tools_are_covered_and_reading_is_not(repo):
    guarded(repo, "--edit", "gen/")
    patch = "*** Begin Patch\n*** Update File: a\n*** Move to: gen/a\n*** End Patch"
    assert refusal(repo, edit="gen/$id.py")
    assert refusal(repo, patch, tool="apply_patch")
    assert reply_to(repo, "write_file", {"file_path": "gen/a"}, "BeforeTool")["decision"] == "deny"
    assert not reply_to(repo, "Read", {"file_path": "gen/a"})
    assert not refusal(repo, edit="../gen/a")


def test_a_whole_path_is_kept_as_the_path_from_the_root(repo):
    guarded(repo, "--edit", str(repo.root / "gen"))
    assert refusal(repo, edit="gen/a") and not refusal(repo, edit="src/gen/a")


def test_a_file_is_known_through_a_link_and_in_either_unicode_form(repo):
    guarded(repo, "--edit", "CLAUDE.md", "--edit", "caf\u00e9/**")
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.root / "short").symlink_to("caf\u00e9/menu")
    assert all(refusal(repo, edit=name) for name in ("CLAUDE.md", "short", "cafe\u0301/a"))


def test_powershell_is_read_with_its_own_quoting(repo):
    guarded(repo, "--edit", "gen/**")
    guarded(repo, "--run", "git push", text="Leave pushing to people")
    for line in (r"Set-Content -Value x -Path .\gen\a", r'ls "src\"; if ($?) { git.exe push }'):
        assert refusal(repo, line, tool="PowerShell")
    for line in (r"Get-Content gen\a", "git commit -m @'\nIt's\ngit push\n'@"):
        assert not refusal(repo, line, tool="PowerShell")


def test_a_worktree_has_its_own_branch_and_a_nested_repo_is_another_project(repo):
    guarded(repo, "--run", "git commit", "--on-branch", "release")
    guarded(repo, "--edit", "/gen/**", text="Leave generated code")
    repo.git("commit", "--allow-empty", "-m", "First")
    repo.git("worktree", "add", "-b", "release", "../tree")
    repo.git("init", "--initial-branch=release", "nested")
    assert refusal(repo, "cd ../tree && git commit")
    assert refusal(repo, edit="../tree/gen/a")
    assert not refusal(repo, "git commit")
    assert not refusal(repo, "git -C nested commit")


def test_a_check_is_required_after_the_last_edit_of_the_conversation(repo):
    guarded(repo, "--before", "git commit", "--require", "pytest", "--changed", "*.py", "--deny")
    refusal(repo, edit="README.md")
    assert not refusal(repo, "git commit")
    refusal(repo, edit="src/a.py", agent_id="subagent")
    assert "Not run since the last edit: `pytest`" in refusal(repo, "git commit")
    assert not refusal(repo, "git commit", session_id="another")
    # A line that is refused has not run its check either.
    assert refusal(repo, "git commit; pytest") and refusal(repo, "git commit")
    assert not refusal(repo, "uv run python3.12 -m pytest -q && git commit")
    assert not refusal(repo, "git commit")
    assert refusal(repo, "pytest && sed -i s/a/b/ a.py && git commit")
