"""Stale references, found in real git repositories."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curator_tui.checks.references import gitlog
from curator_tui.checks.references.finder import ReferenceFinder, corrected
from tests.checks.support import add, change, find, fixed, head, move, names, package, remove
from tests.support import Repo


@pytest.fixture
def auth_gone(repo):
    add(repo, "src/auth.py", "src/app.py")
    remove(repo, "src/auth.py", message="Use the gateway's login")
    return repo


@pytest.fixture
def git_calls(monkeypatch):
    calls, start = [], subprocess.Popen

    def counted(command, **options):
        if "core.fsmonitor=false" in command:
            calls.append(command)
        return start(command, **options)

    monkeypatch.setattr(subprocess, "Popen", counted)
    return calls


def test_only_the_deleted_file_is_stale(repo):
    add(repo, "web/app.js", ".env", "old.js", "ci/deploy.yml", "src/auth.py")
    repo.write(".gitignore", ".env\n")
    commit = remove(repo, ".env", "old.js", "src/auth.py", message="Use the gateway")
    for text in ("`web/*.js`", "`<name>.py`", "`.env`", "we removed `old.js`", "`deploy.yml`"):
        assert find(repo, text) == []
    (stale,) = find(repo, "Login is in `src/auth.py`.")
    detail = f'`src/auth.py` was removed in {commit[:7]} ("Use the gateway").'
    assert stale[:7] == ("src/auth.py", 13, detail, commit, None, False, "path")
    assert corrected("See `src/auth.py`.", stale) == "See `src/auth.py`."


@pytest.mark.parametrize(
    "text",
    [
        "Login is in src/auth.py.",
        "See **src/auth.py**, then src/auth.py again",
        "登录逻辑在src/auth.py里",
        "See `src/auth.py:42`",
        "Run `pytest src/auth.py::test_login -q`",
        "```sh\npython src/auth.py\n```",
        "```python\n# src/auth.py\nlogin()\n```",
        "Read [the code](src/auth.py#L3)",
        "Read [src/auth.py](src/auth.py)",
        "Read [the code](mdc:src/auth.py)",
        "[code]: src/auth.py",
        "@src/auth.py",
        "Never edit `src/auth.py` by hand",
        "We removed the cache. Login is in `src/auth.py`.",
        "Sessions are deleted by `src/auth.py`",
    ],
)
def test_ways_to_cite_a_path(auth_gone, text):
    (stale,) = find(auth_gone, text)
    assert (stale.reference, stale.offset) == ("src/auth.py", text.index("src/auth.py"))


@pytest.mark.parametrize(
    "text",
    [
        "`src/auth.py` was deleted in May",
        "`src/auth.py` no longer exists",
        "`src/auth.py`, `a.py` and `b.py` are gone",
        "Ignore the old `a.py`, `b.py` or `src/auth.py`",
        "It was refactored from one long `src/auth.py`",
        "Install it with `npm i -g src/auth.py`",
        "Never:\n- Commit `src/auth.py`",
        "```\nsrc/auth.py  # ❌ Wrong place\n```",
        "Do not recreate `src/auth.py`",
        "Use `src/app.py` instead of `src/auth.py`",
        "Removed files:\n- `src/auth.py`",
        "Fixed the redirect in src/auth.py",
        "The generator creates `src/auth.py`",
        "已删除 `src/auth.py`",
        "Name modules like `auth.py`",
        "https://example.com/src/auth.py and [`src/auth.py`](https://example.com)",
        "`~/src/auth.py`, `/src/auth.py`, `../src/auth.py`, `$ROOT/src/auth.py`",
        "```python\nopen('src/auth.py')\n```",
        "`elsewhere/never.py`, `async/await`, `owner/repo`, Node.js",
    ],
)
def test_what_is_not_a_claim_that_the_path_exists(auth_gone, text):
    assert find(auth_gone, text) == []


def test_a_chain_of_renames_is_followed_past_a_reused_name(repo):
    add(repo, "src/a.py")
    commit = move(repo, "src/a.py", "src/b.py")
    move(repo, "src/b.py", "lib/c.py")
    add(repo, "src/b.py")
    text = "`src/a.py:3` is not `src/a.pyi`; run src/a.py."
    (stale,) = find(repo, text)
    assert (stale.commit, stale.replacement) == (commit, "lib/c.py")
    assert "is now `lib/c.py`" in stale.detail
    assert corrected(text, stale) == "`lib/c.py:3` is not `src/a.pyi`; run lib/c.py."
    remove(repo, "lib/c.py", "src/b.py")
    assert find(repo, text)[0].replacement is None


def test_a_renamed_folder_takes_along_files_added_later(repo):
    add(repo, "test/unit/a.py", "test/unit/b.py")
    move(repo, "test", "tests")
    add(repo, "tests/unit/new.py")
    assert fixed(repo, "In `test/`") == "In `tests/`"
    assert fixed(repo, "In `test/unit`") == "In `tests/unit`"
    assert fixed(repo, "In `test/unit/new.py`") == "In `tests/unit/new.py`"


def test_a_file_that_was_rewritten_as_it_moved(repo):
    add(repo, "src/api.js")
    (repo.root / "src/api.js").unlink()
    add(repo, "src/api.ts")
    assert fixed(repo, "See `api.js`") == "See `api.ts`"


def test_a_link_is_corrected_from_its_own_folder_with_its_label(repo):
    add(repo, "docs/set up.md", "docs/api.md")
    move(repo, "docs/set up.md", "guide/first steps.md")
    move(repo, "docs/api.md", "site/docs/rest.md")
    assert fixed(repo, "[x](../docs/set%20up.md#a)", "web") == "[x](../guide/first%20steps.md#a)"
    assert fixed(repo, "[`api.md`](./docs/api.md)") == "[`rest.md`](./site/docs/rest.md)"
    assert fixed(repo, "[docs/api.md](/docs/api.md)") == "[site/docs/rest.md](/site/docs/rest.md)"


def test_a_move_into_a_sub_folder_breaks_only_links(repo):
    add(repo, "deploy.yml")
    move(repo, "deploy.yml", "ci/deploy.yml")
    assert find(repo, "See `deploy.yml`") == find(repo, "See `deploy.yml`", "web") == []
    assert fixed(repo, "[it](deploy.yml)") == "[it](ci/deploy.yml)"


def test_a_namesake_elsewhere_does_not_hide_a_folders_own_file(repo):
    add(repo, "web/lib/types.ts", "api/types.ts")
    remove(repo, "web/lib/types.ts")
    assert names(repo, "See `types.ts`", "web") == ["types.ts"]
    assert names(repo, "See `types.ts`") == names(repo, "See `types.ts`", "web", "api") == []


def test_a_glob_is_stale_once_nothing_matches(repo):
    add(repo, "web/a.js", "web/b.js", "web/c.ts")
    remove(repo, "web/a.js")
    assert names(repo, "`web/*.js`") == []
    remove(repo, "web/b.js")
    assert names(repo, "`web/*.js`, `*.js`, `web/*.css`, `web/**/*.ts`") == ["web/*.js"]


def test_files_that_only_left_git_are_fine(repo):
    add(repo, "web/out/app.js", "notes/todo.md", "a.local.json", "back.py", "data/shop.db")
    repo.write("web/.gitignore", "out/\n!\n\\\n")
    remove(repo, "web/out", "a.local.json", "back.py", "data/shop.db")
    remove(repo, "notes", message="Stop tracking notes")
    repo.write("back.py", "")
    assert (
        find(repo, "`web/out/app.js` `out/` `notes/todo.md` `a.local.json` `back.py` `shop.db`")
        == []
    )


def test_a_folder_that_became_a_submodule_is_fine(repo):
    add(repo, "lib/core/a.c")
    commit = remove(repo, "lib/core")
    (repo.root / "lib/core").mkdir(parents=True)
    assert names(repo, "`lib/core/`") == ["lib/core/"]
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},lib/core")
    assert find(repo, "`lib/core/`, `lib/core/a.c`") == []


def test_uncommitted_changes_count(repo):
    repo.write("Makefile", "lint:\n\truff check\n")
    add(repo, "src/a.py", "src/b.py", "src/c.py")
    (repo.root / "src/a.py").unlink()
    repo.git("mv", "src/b.py", "src/d.py")
    repo.write("Makefile", "all:\n")
    found = find(repo, "`src/a.py`, `src/b.py`, `src/c.py`, `make lint`")
    assert [(stale.reference, stale.commit, stale.replacement, stale.hint) for stale in found] == [
        ("src/a.py", None, None, False),
        ("src/b.py", None, "src/d.py", False),
        ("make lint", None, None, False),
    ]


def test_a_shallow_clone_only_hints(auth_gone, tmp_path):
    auth_gone.git("clone", "--quiet", "--depth=1", auth_gone.root.as_uri(), tmp_path / "shallow")
    text = "`src/auth.py`, `src/app.py`, `src/foo.py`, `owner/repo`, `settings.json`"
    (stale,) = find(Repo(tmp_path / "shallow"), text)
    assert (stale.reference, stale.commit, stale.hint) == ("src/auth.py", None, True)
    Repo(tmp_path / "shallow").git("fetch", "--quiet", "--unshallow")
    assert find(Repo(tmp_path / "shallow"), text)[0].commit == head(auth_gone)


def test_make_targets(repo):
    repo.write("Makefile", "lint:\n\truff check\nsure docs:\n\tmkdocs\nfmt:\n\tblack\nt-a:\n")
    repo.commit()
    repo.write("Makefile", "include x.mk\n.PHONY: docs\ncheck:\n\truff check\nt-%:\n")
    repo.write("x.mk", "fmt:\n\tblack\n")
    repo.commit("Tidy the targets")
    assert fixed(repo, "Use `make -j4 lint V=1`") == "Use `make -j4 check V=1`"
    (stale,) = find(repo, "First make sure to run make docs.")
    assert (stale.reference, stale.commit, stale.replacement) == ("make docs", head(repo), None)
    assert find(repo, "`make fmt`, `make t-a`, `make never`, `make -f other docs`") == []


def test_package_scripts(repo):
    package(repo, lint="eslint .", e2e="cypress", tsc="tsc -b", install="x")
    package(repo, check="eslint .")
    package(repo, verify="eslint .")
    assert fixed(repo, "Use npm run lint.") == "Use npm run verify."
    assert names(repo, "```\nyarn e2e --headed\n```") == ["yarn e2e"]
    assert find(repo, "`pnpm tsc`, `pnpm install`, `npm run lint:*`") == []
    repo.write("package.json", "{ broken")
    assert find(repo, "`npm run lint`") == []


def test_a_script_is_looked_for_where_the_line_runs_it(repo):
    package(repo, "web/", "@x/web", lint="eslint")
    package(repo, "api/", "@x/api", lint="eslint")
    package(repo, "cli/", "@x/cli")
    package(repo, "web/", "@x/web")
    assert names(repo, "`cd web && pnpm lint`") == ["pnpm lint"]
    assert names(repo, "`pnpm --filter @x/web lint`") == ["pnpm --filter @x/web lint"]
    assert "api/package.json" in find(repo, "`npm run -w cli lint`")[0].detail
    assert find(repo, "`pnpm lint`, `npm --prefix api run lint`") == []


def test_no_repository_and_no_commits(repo, tmp_path):
    text = "`src/auth.py`, `make lint`, `src/*.py`"
    assert ReferenceFinder(tmp_path).find(text) == find(repo, text) == []


def test_history_is_read_once_and_only_when_needed(auth_gone, git_calls):
    finder = ReferenceFinder(auth_gone.root)
    git_calls.clear()
    assert finder.find("Keep functions short.") == git_calls == []
    assert finder.find("See `src/app.py` and `app.py`.") == []
    assert len(git_calls) == 1
    texts = [f"`src/auth.py`, `lib/m{n}.py`, `make t{n}`" for n in range(300)]
    assert all(len(finder.find(text)) == 1 for text in texts)
    assert len(git_calls) <= 8


def test_history_is_cached_by_commit_outside_the_work_tree(auth_gone, git_calls):
    def logs_read(text):
        git_calls.clear()
        found = names(auth_gone, text)
        return found, [call[-2] for call in git_calls if "log" in call]

    before, first = auth_gone.snapshot(), head(auth_gone)
    assert logs_read("`src/auth.py`") == (["src/auth.py"], [first])
    assert logs_read("`src/auth.py`") == (["src/auth.py"], [])
    assert auth_gone.snapshot() == before
    second = remove(auth_gone, "src/app.py")
    both = ["src/auth.py", "src/app.py"]
    assert logs_read("`src/auth.py`, `src/app.py`") == (both, [f"{first}..{second}"])
    cache = auth_gone.root / ".git/curator-lint/paths.json"
    cache.write_text(cache.read_text().replace("auth", "oops"))
    assert logs_read("`src/auth.py`") == (["src/auth.py"], [second])
    auth_gone.git("reset", "--hard", "--quiet", "HEAD~2")
    assert names(auth_gone, "`src/auth.py`, `src/app.py`") == []


def test_a_path_that_never_existed_is_stale_when_its_folder_does(repo):
    change(repo, "src/app.py", "open('state.json')")
    text = "See `src/billing.py`, [the guide](docs/guide.md), `src/jobs/` and @docs/style.md"
    assert names(repo, text) == ["src/billing.py", "docs/guide.md", "src/jobs/", "docs/style.md"]
    for text in (
        "`src/my_tool.py`, `src/your_job.py`, `src/test_foo.py`, `lib/billing.py`",
        "Create `src/billing.py` for it",
        "One module for each topic, e.g. `src/billing.py`",
        "It keeps `src/state.json`",
        "Run `lint FILE=src/Button.py`",
        "[the guide](/guide.md), [more](guide)",
    ):
        assert find(repo, text) == []
    assert find(repo, "`src/billing.py`", headings=["Roadmap"]) == []


def test_a_convention_or_a_condition_is_no_claim(repo):
    add(repo, "pkg/util.go", "drafts/a.md", "main.go")
    remove(repo, "pkg/util.go", "drafts")
    assert names(repo, "Helpers are in `util.go`, and notes in `drafts/`") == ["util.go", "drafts/"]
    assert find(repo, "Put helpers in `util.go`") == find(repo, "`drafts/` when present") == []


@pytest.mark.parametrize("at_once", [True, False])
def test_a_folder_does_not_follow_its_images(repo, at_once):
    add(repo, "docs/a.png", "docs/b.png", "docs/guide.md")
    repo.git("rm", "--quiet", "docs/guide.md")
    if not at_once:
        repo.commit()
    move(repo, "docs", "assets")
    (stale,) = find(repo, "Read `docs/`")
    assert (stale.replacement, "was removed" in stale.detail) == (None, True)


def test_no_rename_is_offered_to_a_shelf_or_for_an_empty_file(repo):
    add(repo, "docs/plan.md")
    change(repo, "a/one.py", "")
    move(repo, "docs/plan.md", "docs/archive/plan.md")
    move(repo, "a/one.py", "b/two.py")
    assert [stale.replacement for stale in find(repo, "`docs/plan.md`, `a/one.py`")] == [None, None]


def test_no_fix_reverses_a_sentence(repo):
    add(repo, "old.py")
    move(repo, "old.py", "new.py")
    assert find(repo, "We use `new.py`, not `old.py`") == []
    assert find(repo, "`new.py` is quicker than `old.py`") == []


def test_a_link_to_a_heading_that_is_gone(repo):
    repo.write("AGENTS.md", "# Set up & run\n")
    change(repo, "docs/api.md", '\ufeff# The `v2` API\r\n\r\n<a id="errors"></a>\r\n')
    here = {"files": ["AGENTS.md"]}
    text = "[a](#a-heading) [b](docs/api.md#v1)"
    assert names(repo, text, **here) == ["#a-heading", "docs/api.md#v1"]
    text = "[a](#set-up--run) [b](docs/api.md#the-v2-api) [c](docs/api.md#errors) `[d](#x)`"
    assert find(repo, text, **here) == []


def test_a_repo_that_git_refuses_is_an_error(auth_gone, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(gitlog.GitRefusedError, match="dubious ownership"):
        find(auth_gone, "`src/auth.py`")


def test_nothing_that_the_repo_configures_is_run(auth_gone, tmp_path):
    repo, mark = auth_gone, tmp_path / "ran"
    repo.write(".gitattributes", "* diff=x filter=x\n")
    repo.write("Makefile", f"X := $(shell touch {mark})\n")
    repo.commit()
    for key in ("core.fsmonitor", "diff.external", "diff.x.textconv", "filter.x.clean"):
        repo.git("config", key, f"touch {mark}; cat")
    repo.write("src/app.py", "changed")
    repo.git("-c", "core.fsmonitor=false", "-c", "filter.x.clean=", "add", "src/app.py")
    assert names(repo, "`src/auth.py`, `make lint`, `log_in`") == ["src/auth.py", "make lint"]
    assert not mark.exists()


def test_history_is_read_though_old_contents_are_missing(repo):
    add(repo, "src/auth.py")
    blob = repo.git("rev-parse", "HEAD:src/auth.py").strip()
    (repo.root / "src/auth.py").unlink()
    add(repo, "src/else.py")
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).rename(repo.root.parent / "blob")
    assert find(repo, "`src/auth.py`")[0].commit == head(repo)


PIECES = [
    *"`/.*[]()<>#:\\ \n\0\ud800",
    *("```", "../", "](", "%00", "**", "a" * 300, "src/", "src/a.py", "`src/a.py`", "[a.py]("),
    *("make ", "npm run ", "pnpm ", "--filter ", "-C ", "cd ", " && ", "lint", "removed "),
    *("├── ", "│   ", "Python ", "3.9", "+", "a_long_name", "a.b", "](#", "jest", " --x", "just "),
]


def test_no_text_ends_in_a_traceback(repo):
    add(repo, "src/a.py")
    move(repo, "src", "lib")
    package(repo, lint="eslint")
    package(repo, check="eslint")
    finder = ReferenceFinder(repo.root)

    @settings(max_examples=600)
    @given(
        st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join),
        st.lists(st.sampled_from(["", ".", "src", "lib/", "a/b"]), max_size=2),
    )
    def check(text, folders):
        for stale in finder.find(text, folders):
            assert text.startswith(stale.reference, stale.offset)
            assert (corrected(text, stale) != text) == (stale.replacement is not None)

    check()


def test_the_stores_own_log_is_no_stale_path(repo):
    repo.write(
        "AGENTS.md", "- Commit `.curator/log/` with your work, and `.curator/log/**/*.json`\n"
    )
    repo.ok("bootstrap", "--yes")
    repo.commit()
    assert repo.ok("lint", "--json").json == []
