"""Commands that keep failing, and what worked instead."""

import shutil

import pytest

from tests.harvest.support import failed, proposed, ran, tool

LINT = ("golangci-lint run ./...", "zsh: command not found: golangci-lint")


def lint_repaired():
    return [failed(*LINT, 127), ran("which golangci-lint"), ran("mise exec -- golangci-lint run")]


@pytest.mark.parametrize(
    ("command", "error", "then", "lesson"),
    [
        (*LINT, ["mise exec -- golangci-lint run"], "as in `mise exec -- golangci-lint`"),
        (
            "pytest -q",
            "ModuleNotFoundError: No module named 'app'",
            ["uv run pytest -q"],
            "`uv run pytest`",
        ),
        (
            "npm test",
            "connect ECONNREFUSED",
            ["NODE_ENV=test npm test"],
            "`NODE_ENV=test npm test`",
        ),
        (
            "rtk find . -name x -o -name y",
            "rtk: find has no -o",
            ["find . -name x"],
            "`find` without `rtk`",
        ),
        (
            "python a.py",
            "bash: python: command not found",
            ["python3 b.py"],
            "Use `python3`, not `python`",
        ),
        (
            "docker-compose up",
            "sh: 1: docker-compose: not found",
            ["docker compose up"],
            "Use `docker compose`",
        ),
        (
            "make test",
            "make: *** No rule to make target 'test'.",
            ["make help", "make check"],
            "Use `make check`, not `make test`",
        ),
        (
            "npm run check",
            'npm error Missing script: "check"',
            ["npm run lint"],
            "Use `npm run lint`",
        ),
        (
            "go build ./...",
            "pattern ./...: directory prefix . does not contain main module",
            ["cd src && go build ./..."],
            "`cd src && go build`",
        ),
        (
            "gh pr diff 7 --stat",
            "unknown flag: --stat",
            ["gh pr diff 7 --name-only"],
            "Use `gh pr diff --name-only`",
        ),
        (
            "git show --no-stat a1",
            "fatal: unrecognized argument: --no-stat",
            ["git show a1"],
            "Leave it out",
        ),
        ("cat -A a.txt | head", "cat: illegal option -- A", ["od -c a.txt | head"], "Use `od -c`"),
        (
            "gh api x?n=1",
            "zsh: no matches found: x?n=1",
            ["gh api 'x?n=1'"],
            "Quote arguments of `gh api`",
        ),
        (
            "mise run fmt",
            "Config is not trusted. Trust it with `mise trust`.",
            ["mise trust", "mise run fmt"],
            "Run `mise trust` before",
        ),
        (
            "pytest",
            "pytest: command not found",
            ["source .venv/bin/activate && pytest"],
            "Run `source .venv/bin/activate` before `pytest`",
        ),
        ("ruff check", "ruff: command not found", ["/home/ann/bin/ruff check"], "Use `~/bin/ruff`"),
        ("ruff check", "ruff: command not found", ["C:/Users/a/x/ruff check"], "Use `~/x/ruff`"),
        ("ruff check", "ruff: command not found", ["/c/Users/a/x/ruff check"], "Use `~/x/ruff`"),
    ],
)
def test_each_kind_of_repair_is_learnt(repo, claude, command, error, then, lesson):
    claude.twice(lambda: [failed(command, error), *map(ran, then)])
    (found,) = repo.json("harvest")
    assert lesson in found["text"]
    assert (found["kind"], found["conversations"]) == ("command", 2)
    assert [(q["quote"], q["after"]) for q in found["evidence"]] == [(command, then[-1])] * 2


@pytest.mark.parametrize(
    "worked",
    [
        "git commit -m x --no-verify",
        "git commit -n -m x",
        "git commit --no-gpg-sign -m x",
        "HUSKY=0 git commit -m x",
        "LEFTHOOK_EXCLUDE=lint git commit -m x",
        "ON_MAIN=1 git commit -m x",
        "git -c core.hooksPath=/dev/null commit -m x",
        "sudo git commit -m x",
        "export SKIP=lint && git commit -m x",
        "git config commit.gpgsign false && git commit -m x",
    ],
)
def test_skipping_a_safeguard_is_never_a_lesson(repo, claude, worked):
    error = f"hook: lint: command not found. To go on anyway, run `{worked.split(' && ')[0]}`"
    claude.twice(lambda: [failed("git commit -m x", error), ran(worked)])
    assert proposed(repo) == []


@pytest.mark.parametrize(
    "steps",
    [
        lambda: [failed("make deploy", "checks failed"), ran("SKIP_CHECKS=1 make deploy")],
        lambda: [failed("tidy --dry-run", "unknown flag: --dry-run"), ran("tidy")],
        lambda: [failed("firejail make", "firejail: denied"), ran("make")],
        lambda: [failed("pytest", "1 failed"), ran("pytest"), ran("uv run pytest")],
        lambda: [failed("pytest", "1 failed"), ran("pytest tests/test_a.py")],
        lambda: [failed("pytest", "1 failed"), tool("Edit", {}), ran("uv run pytest")],
        lambda: [failed("pytest", "1 failed"), ran("uv run pytest | tail", "FAILED test_a")],
        lambda: [
            failed("pytest", "1 failed"),
            *(ran(f"ls {n}") for n in range(5)),
            ran("uv run pytest"),
        ],
        lambda: [failed("grep -r x src", ""), ran("cd lib && grep -r x src")],
        lambda: [failed("timeout 5 make", "Terminated", 124), ran("make")],
        lambda: [
            tool("Bash", {"command": "python a"}, "Permission denied", True),
            ran("python3 a"),
        ],
        lambda: [ran("cat log | head", "python: command not found"), ran("python3 a")],
        lambda: [
            ran("ls"),
            failed("go build", "no main module", cwd="/x/docs"),
            ran("cd src && go build"),
        ],
    ],
)
def test_chance_edits_drift_and_denials_teach_nothing(repo, claude, steps):
    claude.twice(steps)
    assert proposed(repo) == []


@pytest.mark.parametrize(
    ("command", "error", "then"),
    [
        ("npm ci", "bad certificate", ["NPM_CONFIG_STRICT_SSL=false npm ci"]),
        ("make deploy", "401", ["BASIC_AUTH=admin:hunter make deploy"]),
        ("make db", "Drift. Run `prisma migrate reset`", ["prisma migrate reset", "make db"]),
        ("npm run typecheck", 'Missing script: "typecheck"', ["npm run"]),
        ("make test", "No rule to make target 'test'", ["make clean"]),
        ("rtk cat -A a", "cat: illegal option -- A", ["cat a", "ls"]),
    ],
)
def test_what_merely_ran_next_is_not_blamed_on_the_wrong_thing(repo, claude, command, error, then):
    claude.twice(lambda: [failed(command, error), *map(ran, then)])
    assert [text for text in proposed(repo) if "`-A`" not in text] == []


@pytest.mark.parametrize(
    ("command", "error", "worked", "lesson"),
    [
        ("npm install", "Unsupported URL Type workspace:", "pnpm install", "Use `pnpm`, not `npm`"),
        ("pip install x", "pip: command not found", "uv pip install x", "`uv pip`"),
        ("python -m pytest", "No module named pytest", "uv run pytest", "Use `uv run pytest`"),
        ("sed -i s/a/b/ f", "invalid command code f", "sed -i '' s/a/b/ f", "Use `sed -i ''`"),
        ("npx vitest --bail", "Unknown option `--bail`", "npx vitest", "`npx vitest` has no"),
    ],
)
def test_another_tool_for_the_same_job_is_learnt(repo, claude, command, error, worked, lesson):
    claude.twice(lambda: [failed(command, error), ran(worked)])
    (text,) = proposed(repo)
    assert lesson in text


def test_one_fault_gets_the_repair_that_was_used_most(repo, claude):
    claude.twice(lint_repaired)
    claude.conversation(failed(*LINT), ran("bin/golangci-lint run"))
    assert [(f["conversations"], "mise" in f["text"]) for f in repo.json("harvest")] == [(3, True)]


def build_repaired():
    return [failed("go build", "no main module"), ran("cd src && go build")]


def test_a_folder_is_named_from_the_root_wherever_the_agent_began(repo, claude):
    for _ in range(2):
        claude.conversation(*build_repaired(), cwd=repo.root / "api")
    assert proposed(repo) == ["Run `go build` in `api/src`, as in `cd api/src && go build`."]


def test_a_global_rule_or_another_folders_is_not_replaced(repo, claude):
    repo.ok("learn", "Run `go build` often.", "--global", "--approve")
    repo.ok("learn", "Run `go build` here.", "--path", "web/**", "--approve")
    claude.twice(build_repaired)
    (found,) = repo.json("harvest")
    assert found["supersedes"] is None and "a global rule" in found["summary"]


def test_two_lessons_about_one_entry_both_get_in(repo, claude):
    repo.ok("learn", "Run `go build`, then `golangci-lint run`.", "--approve")
    claude.twice(lambda: [*build_repaired(), *lint_repaired()])
    first, second = repo.json("harvest")
    repo.ok("approve", first["id"])
    assert "Harvest again" in repo.refused("approve", second["id"])
    repo.ok("approve", repo.json("harvest")[0]["id"])
    assert repo.texts("list") == [
        "Run `cd src && go build`, then `mise exec -- golangci-lint run`."
    ]


def test_a_demand_in_another_tools_block_is_named_by_its_line(repo, claude):
    block = "<!-- rtk-instructions v2 -->\nAlways prefix with `rtk`.\n<!-- /rtk-instructions -->\n"
    repo.write("CLAUDE.md", f"- Use tabs\n\n{block}")
    repo.ok("bootstrap", "--yes")
    claude.twice(lambda: [failed("rtk find . -o", "rtk: no -o"), ran("find . -o")])
    line = repo.read("CLAUDE.md").splitlines().index("Always prefix with `rtk`.") + 1
    assert f"CLAUDE.md:{line} prescribes" in repo.json("harvest")[0]["summary"]


def test_a_failure_that_a_pipe_hides_is_seen(repo, claude):
    claude.twice(
        lambda: [ran("python a.py 2>&1 | tail", "sh: python: not found"), ran("python3 a.py")]
    )
    assert proposed(repo) == ["Use `python3`, not `python`, which fails here."]


def test_it_counts_conversations_and_not_copies_or_retries(repo, claude):
    first = claude.conversation(*lint_repaired(), *lint_repaired(), *lint_repaired())
    shutil.copy(first, first.with_name("checkpoint.jsonl"))
    first.with_name("fork.jsonl").write_text(first.read_text().replace(first.stem, "fork"))
    assert proposed(repo) == []
    claude.conversation(failed(*LINT, 127))
    assert [found["conversations"] for found in repo.json("harvest")] == [2]


def test_the_commonest_failure_comes_first(repo, claude):
    claude.twice(lambda: [failed("python a", "python: command not found"), ran("python3 a")])
    for _ in range(3):
        claude.conversation(*lint_repaired())
    assert [found["conversations"] for found in repo.json("harvest")] == [3, 2]


@pytest.mark.parametrize(
    ("rule", "steps", "successor"),
    [
        (
            "Lint with `golangci-lint run` first.",
            lint_repaired,
            "Lint with `mise exec -- golangci-lint run` first.",
        ),
        (
            "```sh\nmake\ngolangci-lint run\n```",
            lint_repaired,
            "```sh\nmake\nmise exec -- golangci-lint run\n```",
        ),
        (
            "Always put `rtk` before a command.",
            lambda: [failed("rtk find . -o", "rtk: no -o"), ran("find . -o")],
            "Always put `rtk` before a command."
            " Exception: run `find` without `rtk`, which fails on it.",
        ),
        (
            "Size up a change with `gh pr diff N --stat`.",
            lambda: [
                failed("gh pr diff 7 --stat", "unknown flag: --stat"),
                ran("gh pr diff 7 --name-only"),
            ],
            "Size up a change with `gh pr diff --name-only N`.",
        ),
    ],
)
def test_an_instruction_that_prescribes_it_gets_a_successor(repo, claude, rule, steps, successor):
    repo.write(
        "AGENTS.md", f"# Work\n\n{rule}\n\n## Style\n\nNever run `golangci-lint` with --fix.\n"
    )
    repo.ok("bootstrap", "--yes")
    old = repo.id_of(rule)
    claude.twice(steps)
    (found,) = repo.json("harvest")
    assert (found["text"], found["supersedes"]) == (successor, old)
    assert old[:8] in found["summary"]
    assert repo.status(old) == "active"
    repo.ok("approve", found["id"])
    repo.ok("render")
    assert repo.status(old) == "superseded"
    assert repo.read("AGENTS.md").index(successor) < repo.read("AGENTS.md").index("## Style")


def test_a_file_that_is_not_adopted_is_named_by_its_line(repo, claude):
    repo.write("CLAUDE.md", "# Work\n\n- Lint with `golangci-lint run`.\n")
    claude.twice(lint_repaired)
    (found,) = repo.json("harvest")
    assert "CLAUDE.md:3 prescribes" in found["summary"]
