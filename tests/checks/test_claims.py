"""Claims other than paths: drawings, symbols, variables, commands, tools and versions."""

import json

import pytest

from tests.checks.support import add, change, find, fixed, head, move, names, package, remove

DRAWING = """```
shop/
├── src/                # The code
│   ├── billing/
│   │   └── plans.py
│   ├── app.py
│   ├── [feature]/
│   └── jobs.py
├── tests/
└── README.md
```"""
SKILL_HEADER = "---\nname: ship\ndescription: Ship it\n---\n"


def kinds(repo, text):
    return [(stale.kind, stale.reference) for stale in find(repo, text)]


def depend(repo, **versions):
    return change(repo, "package.json", json.dumps({"name": "shop", "dependencies": versions}))


@pytest.fixture
def shop(repo):
    add(repo, "src/billing/plans.py", "src/app.py", "src/jobs.py", "tests/a.py", "README.md")
    return repo


def test_a_drawing_is_stale_at_the_top_of_a_missing_branch(shop):
    assert find(shop, DRAWING) == []
    commit = remove(shop, "src/billing")
    (stale,) = find(shop, DRAWING)
    assert (stale.kind, stale.offset, stale.commit) == ("tree", DRAWING.index("billing/"), commit)
    assert stale.detail.startswith("`src/billing/` was removed")


def test_a_row_is_renamed_only_within_its_folder(shop):
    move(shop, "src/jobs.py", "src/tasks.py")
    assert fixed(shop, DRAWING) == DRAWING.replace("jobs.py", "tasks.py")
    move(shop, "src/tasks.py", "tests/tasks.py")
    assert fixed(shop, DRAWING) == DRAWING


def test_a_row_that_never_existed_and_drawings_of_other_things(shop):
    assert names(shop, DRAWING.replace("jobs.py", "queue.py")) == ["queue.py"]
    assert names(shop, "```\nsrc/\n  billing/\n    plans.py\n    tax.py\n  app.py\n```") == [
        "tax.py"
    ]
    remove(shop, "src/jobs.py")
    assert find(shop, DRAWING.replace("shop/", "~/.shop/")) == []
    assert find(shop, "```\ncache/\n├── a.db\n├── b.db\n└── README.md\n```") == []


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.py", "def load_fares():\n    pass\n"),
        ("a.ts", "export const load_fares = () => 1\n"),
        ("a.js", "class A {\n  load_fares(port) {\n  }\n}\n"),
        ("a.go", "func (s *Shop) load_fares() {}\n"),
        ("a.rs", "pub(crate) async fn load_fares() {}\n"),
        ("A.java", "class A {\n    public static List<Fare> load_fares() {}\n}\n"),
        ("a.rb", "class A\n  def self.load_fares\n  end\nend\n"),
    ],
)
def test_a_symbol_that_the_source_lost(repo, name, code):
    repo.write("NOTES.md", "load_fares")
    change(repo, name, code)
    assert find(repo, "Call `load_fares()`") == []
    commit = change(repo, name, "\n", "Inline it")
    (stale,) = find(repo, "Call `load_fares()`")
    assert (stale.kind, stale.reference, stale.commit) == ("symbol", "load_fares", commit)
    assert name in stale.detail


def test_names_that_are_absent_but_not_stale(repo):
    repo.write("tests/test_a.py", "def fake_clock(): ...\n")
    change(
        repo, "a.py", "def load_fares(): use_memo()\ndef save_fares(): ...\nclass FareTable: ...\n"
    )
    repo.write("tests/test_a.py", "")
    change(repo, "a.py", "def saveFares(): ...\n")
    for text in (
        "`never_here`, `use_memo`, `fake_clock`, `save_fares`",
        "Never call `load_fares`",
        "`load_fares` was removed",
        "```mermaid\nstart --> load_fares\n```",
        "```python\ndef load_fares(): ...\n```",
    ):
        assert find(repo, text) == []
    assert names(repo, "```python\nif not shop.has(FareTable): ...\n```") == ["FareTable"]


def test_a_staged_removal_counts(repo):
    change(repo, "a.py", "def load_fares(): ...\n")
    repo.write("a.py", "")
    repo.git("add", "a.py")
    assert "not committed yet" in find(repo, "`load_fares`")[0].detail


def test_names_are_read_past_a_commit_whose_files_are_missing(repo):
    change(repo, "a.py", "def load_fares(): ...\n")
    commit = change(repo, "a.py", "")
    change(repo, "b.py", "lost = 1\n")
    blob = repo.git("rev-parse", "HEAD:b.py").strip()
    change(repo, "b.py", "kept = 1\n")
    change(repo, "b.py", "kept = 2\n")
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).rename(repo.root.parent / "blob")
    assert find(repo, "`load_fares`")[0].commit == commit


def test_modules_and_packages(repo):
    add(repo, "shop/__init__.py", "shop/billing.py", "internal/llm/a.go")
    text = "`shop.billing.Plan`, `llm.Provider`, `fmt.Errorf`, `shop.other`"
    assert find(repo, text) == []
    remove(repo, "shop/billing.py", "internal")
    assert names(repo, text) == ["shop.billing.Plan", "llm.Provider"]


def test_environment_variables(repo):
    repo.write(".env.example", "SHOP_DB_HOST=x\nCACHE_URL=y\nRUST_LOG=z\n")
    change(repo, "a.py", 'key = os.environ["PAY_API_KEY"]\n')
    repo.write(".env.example", "")
    change(repo, "a.py", 'prefix = "SHOP_"\ndb_host = cache_url = None\n')
    text = "Set PAY_API_KEY, `SHOP_DB_HOST`, `CACHE_URL`, `RUST_LOG` and `PR_NUMBER`"
    assert kinds(repo, text) == [("env", "PAY_API_KEY")]


@pytest.mark.parametrize(
    ("name", "content", "runner"),
    [
        ("Makefile", "{}:\n\techo\n", "make"),
        ("justfile", "{} port='1':\n    echo\n", "just"),
        ("Taskfile.yml", "tasks:\n  {}:\n    cmds: [echo]\n", "task"),
        ("deno.json", '{{"tasks": {{"{}": "echo"}}}}', "deno task"),
        ("mise.toml", '[tasks.{}]\nrun = "echo"\n', "mise run"),
        ("Rakefile", "task :{} do\nend\n", "bundle exec rake"),
    ],
)
def test_a_task_that_is_gone(repo, name, content, runner):
    change(repo, name, content.format("seed"))
    assert find(repo, f"`{runner} seed`") == []
    commit = change(repo, name, content.format("fill"))
    (stale,) = find(repo, f"`{runner} seed`")
    assert (stale.kind, stale.commit) == ("command", commit)


@pytest.mark.parametrize(
    "now",
    [
        '[task_config]\nincludes = ["tasks.toml"]\n',
        '[tasks.fill]\nalias = "seed"\n',
        '[tasks.fill]\nalias = ["seed"]\n',
    ],
)
def test_a_mise_task_may_live_on_in_an_included_file_or_as_an_alias(repo, now):
    change(repo, "mise.toml", '[tasks.seed]\nrun = "echo"\n')
    change(repo, "mise.toml", now)
    assert find(repo, "`mise run seed`") == []


def test_a_command_that_no_manifest_ever_defined(repo):
    repo.write("Makefile", "lint:\n")
    package(repo, test="vitest")
    text = "`make docs`, `npm run build`, `pnpm test:e2e`"
    assert names(repo, text) == ["make docs", "npm run build", "pnpm test:e2e"]
    assert (
        find(
            repo,
            "`pnpm vitest`, `just docs`, `make deploy-saas`, `cd far && make docs`",
        )
        == []
    )
    change(repo, "Makefile", "include ../shared.mk\n")
    assert find(repo, "`make docs`") == []


def test_a_flag_of_the_repos_own_program(repo):
    repo.write("pyproject.toml", '[project.scripts]\nshop = "shop:main"\n')
    change(repo, "shop.py", "def main(dry_run, cache): ...\n")
    text = "`uv run shop sync --dry-run --no-cache --clean-expired`, `git log --first-parent`"
    assert kinds(repo, text) == [("command", "--clean-expired")]


@pytest.mark.parametrize(
    ("name", "content", "dependency"),
    [
        ("package.json", '{{"dependencies": {{"{}": "^1"}}}}', "date-fns"),
        ("pyproject.toml", '[project]\ndependencies = ["{}[x]>=1"]', "tenacity"),
        ("requirements-dev.txt", "{}==1.0  # why\n", "tenacity"),
        ("Cargo.toml", '[dependencies]\n"{}" = "1"', "rayon"),
        ("go.mod", "require (\n\t{} v1.0.0\n)", "example.org/x/log"),
        ("Gemfile", 'gem "{}", "~> 1.0"', "sidekiq"),
        ("pom.xml", "<p><d><artifactId>{}</artifactId></d></p>", "lombok"),
        ("build.gradle", "implementation 'org.x:{}:1.0'", "lombok"),
    ],
)
def test_a_dependency_that_left(repo, name, content, dependency):
    change(repo, name, content.format(dependency))
    assert find(repo, f"Use `{dependency}`") == []
    commit = change(repo, name, content.format("another"))
    (stale,) = find(repo, f"Use `{dependency}`")
    assert (stale.kind, stale.commit) == ("tool", commit)
    assert find(repo, f"Do not use `{dependency}`") == []


def test_a_tool_whose_place_a_rival_has(repo):
    depend(repo, vitest="^3")
    (stale,) = find(repo, "Tests run in Jest.")
    assert stale.detail == "`jest` is in no manifest. package.json has vitest."
    for text in (
        "Use Vitest, never Jest",
        "It has a Jest-like API",
        "We support Jest reports",
        "## Jest",
        "Reports: Jest, Mocha",
    ):
        assert find(repo, text) == []
    add(repo, "web/jest.config.js")
    assert find(repo, "Tests run in Jest.") == []


def test_a_package_manager_whose_lock_file_gave_way(repo):
    add(repo, "package-lock.json")
    assert find(repo, "`npm install`") == []
    move(repo, "package-lock.json", "pnpm-lock.yaml")
    (stale,) = find(repo, "`npm install`, `npm install -g pnpm`, `pnpm install`")
    assert (stale.kind, stale.offset, stale.commit) == ("tool", 1, head(repo))


@pytest.mark.parametrize(
    ("name", "content", "wrong", "right"),
    [
        ("pyproject.toml", '[project]\nrequires-python = ">=3.11"', "Python 3.9+", "Python 3.11+"),
        ("pyproject.toml", '[project]\ndependencies = ["click>=8.2"]', "click==7.0", "click==8.2"),
        ("package.json", '{"dependencies": {"next": "^15.1.0"}}', "Next.js 14", "Next.js 15"),
        ("package.json", '{"engines": {"node": ">=20"}}', "**Node**: 18+", "**Node**: 20+"),
        (
            "package.json",
            '{"version": "2.0.0"}',
            "Current version: 1.4.0",
            "Current version: 2.0.0",
        ),
        ("go.mod", "go 1.24.1\n", "Go 1.21 or later", "Go 1.24 or later"),
        ("Cargo.toml", '[package]\nedition = "2024"', "Rust 2021", "Rust 2024"),
        ("Gemfile", 'gem "rails", "~> 8.0"', "Rails 7.1", "Rails 8.0"),
        (".ruby-version", "3.4.1\n", "Ruby 3.2", "Ruby 3.4"),
        ("build.gradle.kts", "JavaLanguageVersion.of(21)", "Java 17", "Java 21"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_version_of_which_a_manifest_says_otherwise(repo, name, content, wrong, right, encoding):
    change(repo, name, content.replace("\n", "\r\n").encode(encoding))
    (stale,) = find(repo, wrong)
    assert (stale.kind, name in stale.detail) == ("version", True)
    assert fixed(repo, wrong) == right
    assert find(repo, right) == []


def test_versions_that_are_no_claim_or_are_true_somewhere(repo):
    repo.write("pyproject.toml", '[project]\nrequires-python = ">=3.11"')
    depend(repo, react="^19.1", retry="^1")
    for text in (
        "Python 3.13",
        "React 18+",
        "Since Python 3.8",
        "It crashed under Python 3.8",
        "Python 3.9-3.12",
        "retry 3 times",
    ):
        assert find(repo, text) == []
    change(repo, "admin/package.json", '{"dependencies": {"react": "^18"}}')
    assert find(repo, "React 18") == find(repo, "React 19") == []
    assert names(repo, "React 19", "admin") == ["React 19"]


@pytest.mark.parametrize("content", ["{ broken", "[]", "\0\xff", "a: [", '{"dependencies": 3}'])
def test_a_broken_manifest_proves_nothing(repo, content):
    for name in ("package.json", "pyproject.toml", "Cargo.toml", "pom.xml", "Taskfile.yml"):
        repo.write(name, content)
    repo.commit()
    assert find(repo, "React 18, Python 3.9+, Jest, `date-fns`, `shop --fast`") == []


def test_a_skill_is_held_only_to_what_history_shows(shop):
    add(shop, ".claude/skills/ship/notes.md")
    remove(shop, "src/jobs.py")
    text = "See `src/jobs.py`, `src/billing/tax.py` and [the notes](notes.md)\n"
    shop.write(".claude/skills/ship/SKILL.md", SKILL_HEADER + text)
    assert [finding["reference"] for finding in shop.run("lint", "--json").json] == ["src/jobs.py"]


def test_a_skills_examples_and_asides_are_not_findings(shop):
    add(shop, "plans/12-fares.md")
    remove(shop, "plans/12-fares.md")
    remove(shop, "src/jobs.py")
    text = (
        "- Read `plans/12-fares.md`\n- Pick a file, such as `src/jobs.py`\n- Skip tests for now\n"
    )
    shop.write(".claude/skills/ship/SKILL.md", SKILL_HEADER + text)
    assert shop.json("lint") == []


@pytest.mark.parametrize("root", ["src/", "./src", "shop/\n└── src/"])
@pytest.mark.parametrize("now", ["packages/web/src", "lib"])
def test_a_drawing_whose_root_has_moved(shop, root, now):
    drawing = f"```\n{root}\n      ├── billing/\n      ├── app.py\n      └── jobs.py\n```"
    assert find(shop, drawing) == []
    move(shop, "src", now)
    (stale,) = find(shop, drawing)
    assert (stale.kind, stale.reference.strip("./")) == ("tree", "src")
    assert f"is now `{now}/`" in stale.detail


def test_rows_are_still_checked_under_a_root_that_has_moved(shop):
    drawing = "```\nsrc/\n├── billing/\n├── app.py\n└── jobs.py\n```"
    remove(shop, "src/jobs.py")
    move(shop, "src", "packages/web/src")
    assert names(shop, drawing) == ["src/", "jobs.py"]
    assert find(shop, drawing)[0].replacement == "packages/web/src/"
    assert "src/" not in names(shop, drawing, headings=["The web package"])


def test_a_drawing_without_a_root_whose_rows_have_all_moved(shop):
    drawing = "```\n├── src/\n│   ├── app.py\n│   └── jobs.py\n└── tests/\n```"
    move(shop, "src", "server/src")
    move(shop, "tests", "server/tests")
    assert names(shop, drawing) == ["src/", "tests/"]
    assert names(shop, drawing, headings=["Server"]) == []


PYPROJECT = "pyproject.toml", '[project.scripts]\nferry = "ferry.cli:main"\n'


@pytest.mark.parametrize(
    ("manifest", "name", "code"),
    [
        (PYPROJECT, "ferry/cli.py", 'sub = p.add_subparsers()\nsub.add_parser("book-trip")\n'),
        (PYPROJECT, "ferry/cli.py", '@main.command()\ndef book_trip_cmd():\n    """In sync."""\n'),
        (("package.json", '{"bin": {"ferry": "a.js"}}'), "a.js", "p.command('book-trip <id>')"),
        (("go.mod", ""), "cmd/ferry/main.go", 'r.AddCommand(&C{Use: "book-trip [id]"}) // sync'),
        (
            ("Cargo.toml", '[package]\nname = "ferry"'),
            "src/main.rs",
            "#[derive(Subcommand)]\nenum Action { BookTrip }",
        ),
    ],
)
def test_a_subcommand_that_the_repos_own_program_lacks(repo, manifest, name, code):
    repo.write(*manifest)
    repo.write("Makefile", "setup:\n\tuv sync\n")
    repo.write("ferry/db.py", "def sync(): ...\n")
    change(repo, name, code)
    text = "`ferry book-trip 7`, `ferry help`, `git sync`, `ferry <command>`, `ferry sync`"
    assert kinds(repo, text) == [("command", "ferry sync")]
    assert names(repo, "```sh\nuv run ferry sync now\n```") == ["ferry sync"]
    assert find(repo, "```text\nferry started on port 80\n```") == []


def test_a_program_without_subcommands_takes_any_word(repo):
    repo.write(*PYPROJECT)
    change(repo, "ferry/cli.py", '@click.command()\n@click.argument("port")\ndef main(port): ...\n')
    assert find(repo, "`ferry dover`") == []


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.py", '@app.get("/api/{}/<id>")\ndef view(): ...\n'),
        ("a.js", "app.use('/api', r)\nr.get('/{}/:id', view)\n"),
        ("a.go", 'mux.HandleFunc("GET /api/{}", view)\n'),
        ("urls.py", 'path("api/{}/", view)\n'),
    ],
)
def test_a_route_that_the_source_lost(repo, name, code):
    text = "`GET /api/old-fares/{id}`, `POST /api/fares`, `GET /api/never-here`"
    change(repo, name, code.format("old-fares") + code.format("fares"))
    assert find(repo, text) == []
    commit = change(repo, name, code.format("fares"))
    (stale,) = find(repo, text)
    assert (stale.kind, stale.reference, stale.commit) == ("route", "/api/old-fares/{id}", commit)
    assert names(repo, "| GET | `/api/old-fares` | Lists them |") == ["/api/old-fares"]
    assert find(repo, "`GET /api/old-fares` was removed") == []


def test_a_route_that_was_a_file(repo):
    add(repo, "app/api/old-fares/route.ts", "app/api/fares/route.ts")
    assert find(repo, "GET /api/old-fares") == []
    remove(repo, "app/api/old-fares")
    assert ("route", "/api/old-fares") in kinds(repo, "GET /api/old-fares")


def test_a_command_of_another_package_manager_than_the_declared_one(repo):
    manifest = {"packageManager": "pnpm@9.1.0", "scripts": {"build": "tsc", "test": "vitest"}}
    repo.write("package.json", json.dumps(manifest))
    add(repo, "pnpm-lock.yaml")
    assert fixed(repo, "Run `npm run build`") == "Run `pnpm run build`"
    assert fixed(repo, "`yarn install`") == "`pnpm install`"
    assert fixed(repo, "`npm test -- --watch`") == "`npm test -- --watch`"
    assert find(repo, "`pnpm build`, `npm install -g pnpm`. Never `npm run build`") == []
    add(repo, "site/package-lock.json")
    assert find(repo, "Run `npm run build`") == []


@pytest.mark.parametrize(
    "text",
    [
        "- tailwindcss (TAILWINDCSS) - v{}",
        "Tailwind CSS – v{}",
        "| tailwindcss | {}.1 |",
        "laravel/framework (LARAVEL) - v{}",
    ],
)
def test_a_version_in_a_list_or_a_table(repo, text):
    repo.write("composer.json", '{"require": {"laravel/framework": "^4.1"}}')
    depend(repo, tailwindcss="^4.1.0")
    assert fixed(repo, text.format(3)) == text.format(4)
    assert find(repo, text.format(4)) == find(repo, "Tailwind - 3 themes") == []


@pytest.mark.parametrize("text", ["**React Router 6** (6.2.0)", "React Router 6, the v6 API"])
def test_a_version_that_is_given_twice_is_not_half_fixed(repo, text):
    depend(repo, **{"react-router": "7.1.0"})
    (stale,) = find(repo, text)
    assert (stale.kind, stale.replacement) == ("version", None)


@pytest.mark.parametrize("listing", [".dockerignore", ".prettierignore", ".github/CODEOWNERS"])
def test_a_list_of_file_names_does_not_keep_a_file_alive(repo, listing):
    repo.write(listing, ".pylintrc\n")
    add(repo, ".pylintrc")
    remove(repo, ".pylintrc")
    assert names(repo, "Lint settings are in `.pylintrc`") == [".pylintrc"]


@pytest.mark.parametrize("keyword", ["var", "const"])
@pytest.mark.parametrize("rest", ["{} (\n\tMinFare = 1\n)\n", ""])
def test_a_go_name_that_left_a_block(repo, keyword, rest):
    change(repo, "a.go", f"package a\n\n{keyword} (\n\tMinFare = 1\n\tMaxFare, TopFare = 9, 8\n)\n")
    change(repo, "a.go", "package a\n\n" + rest.format(keyword))
    assert names(repo, "`MaxFare` and `TopFare`") == ["MaxFare", "TopFare"]


@pytest.mark.parametrize(
    "text",
    [
        "The generator writes these in `{}`:\n- `index.ts`\n- `common.ts`\n",
        "The generator writes these in `{}`.\n\n- `index.ts`\n- `common.ts`\n",
        "The generator writes these in `{}`. One is `common.ts`.\n",
        "## Files in `{}`\n\n- `common.ts`\n",
        "- `{}`:\n  - `common.ts`\n",
    ],
)
def test_a_bare_name_belongs_to_the_folder_that_the_text_gives(repo, text):
    add(repo, "src/common.ts")
    move(repo, "src/common.ts", "src/shared.ts")
    repo.write("AGENTS.md", text.format("out/api/"))
    assert repo.json("lint") == []
    repo.write("AGENTS.md", text.format("src/"))
    (finding,) = repo.run("lint", "--json").json
    assert "shared.ts" in finding["suggestion"]
