"""Manifests and task files: what they declare now, and what commits dropped from them.

They are read, never run.
"""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from curator_tui.checks.references import gitlog
from curator_tui.checks.references.gitlog import Commit, HistoryReader, Records, Rows
from curator_tui.checks.references.worktree import WorkTree, parents, split, text_of

Table = Mapping[str, Any]
"""Parsed JSON, TOML or YAML, in which anything may stand."""

_RULE = re.compile(r"(?m)^([^\s#:=][^#:=\n]*)::?(?![:=])(.*(?:\n\t.*)*)")
_RECIPE = re.compile(r"(?m)^(?:alias +)?@?([\w-]+)(?: [^\n]*?)?:(.*(?:\n[ \t].*)*)")
_FOREIGN = re.compile(r"(?:^|/)(?:node_modules|vendor)/")

DEPENDENCY = "dependency"
SAMPLE = re.compile(r"(?i)(?:^|/)[_.]*(?:examples?|samples?|fixtures?|testdata|templates?)_*/")
"""Folders whose contents say nothing about the project itself."""

_SEARCH = ("--no-renames", "--diff-filter=MD", "--max-count=3000")
_COMMITS_AT_ONCE = 500


@dataclass
class Manifest:
    """What one file such as package.json, pyproject.toml or a Makefile declares."""

    runner: str = ""
    """What runs its recipes: make, npm, just, task, deno, mise or rake."""
    recipes: dict[str, str] = field(default_factory=dict)
    package: str = ""
    version: str = ""
    dependencies: dict[str, str] = field(default_factory=dict)
    """The version that each asks for, by `package_name`."""
    runtimes: dict[str, str] = field(default_factory=dict)
    """The same for python, node, go, rust, java, php and ruby, and for a package manager."""
    programs: list[str] = field(default_factory=list)
    """The commands that installing it provides."""
    package_manager: str = ""
    maybe: frozenset[str] = frozenset()
    """Names that may run without a recipe of their own."""
    patterns: tuple[tuple[str, str], ...] = ()
    """What stands before and after the `%` of each pattern rule."""
    is_open: bool = False
    """It takes in recipes from elsewhere, so a name that it lacks may still run."""
    is_readable: bool = True

    def may_run(self, name: str) -> bool:
        if name in self.recipes or name in self.maybe or not self.is_readable:
            return True
        return any(name.startswith(start) and name.endswith(end) for start, end in self.patterns)


_EMPTY = Manifest()

Parser = Callable[[str], Manifest]


def package_name(name: str) -> str:
    return name.lower().replace("_", "-")


def _makefile(text: str) -> Manifest:
    rules = _RULE.findall(text.replace("\\\n", " "))
    recipes = {name: recipe.strip() for names, recipe in rules for name in names.split()}
    # A rule such as `$(TOOLS):` may stand for any word in the file.
    is_computed = any(name.startswith("$") for name in recipes)
    assigned = " ".join(re.findall(r"(?m)^\w+ *[:+?]?=(.*)", text)) if is_computed else ""
    # A bare `%:` is there to swallow arguments.
    patterns = tuple(name.partition("%")[::2] for name in recipes if "%" in name and name != "%")
    is_open = bool(re.search(r"(?m)^[-s]?include |\$\(eval |^%:|^\.DEFAULT:", text))
    maybe = frozenset(assigned.split())
    return Manifest("make", recipes, maybe=maybe, patterns=patterns, is_open=is_open or is_computed)


def _justfile(text: str) -> Manifest:
    recipes = {name: recipe.strip() for name, recipe in _RECIPE.findall(text)}
    modules = frozenset(re.findall(r"(?m)^mod\?? +([\w-]+)", text))
    return Manifest("just", recipes, maybe=modules, is_open=bool(re.search("(?m)^import", text)))


def _taskfile(text: str) -> Manifest:
    import yaml

    try:
        data = _table(yaml.load(text, yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ValueError(error) from error
    tasks = _table(data, "tasks")
    aliases = (alias for task in tasks for alias in _strings(_table(tasks, task).get("aliases")))
    patterns = [(f"{name}:", "") for name in _table(data, "includes")]
    patterns += [name.partition("*")[::2] for name in tasks if "*" in name]
    return Manifest(
        "task",
        dict.fromkeys(tasks, ""),
        maybe=frozenset(aliases),
        patterns=tuple(patterns),
        is_open="includes" in data,
    )


def _rakefile(text: str) -> Manifest:
    names = re.findall(r"""(?m)^\s*task[ (]+[:"']?([\w-]+)""", text)
    # Libraries define tasks too, mostly under a name that they are given.
    maybe = frozenset(["test", "spec", "build", "release", *re.findall(r"[\w-]+", text)])
    return Manifest("rake", dict.fromkeys(names, ""), maybe=maybe, is_open=True)


def _mise(text: str) -> Manifest:
    data = tomllib.loads(text)
    tasks = _table(data, "tasks")
    given = (_table(tasks, task).get("alias") for task in tasks)
    aliases = (alias for one in given for alias in _strings([one]) or _strings(one))
    # The files that it includes can have any name, so a task that has left may have moved there.
    has_includes = "includes" in _table(data, "task_config")
    return Manifest(
        "mise",
        dict.fromkeys(tasks, ""),
        dependencies=_versions(_table(data, "tools")),
        maybe=frozenset(aliases),
        patterns=(("", ""),) if has_includes else (),
        is_open=True,  # Any script in a tasks folder is a task too.
    )


def _deno(text: str) -> Manifest:
    return Manifest("deno", _texts(_table(json.loads(text), "tasks")), is_open=True)


def _package_json(text: str) -> Manifest:
    data = _table(json.loads(text))
    name = str(data.get("name", ""))
    lists = ("peerDependencies", "optionalDependencies", "devDependencies", "dependencies")
    runtimes = _texts(_table(data, "engines"))
    manager, _, pinned = str(data.get("packageManager", "")).partition("@")
    return Manifest(
        "npm",
        _texts(_table(data, "scripts")),
        name,
        str(data.get("version", "")),
        _versions(*(_table(data, key) for key in lists)),
        runtimes | ({manager: pinned.partition("+")[0]} if manager else {}),
        [split(name)[1]] if isinstance(data.get("bin"), str) else list(_table(data, "bin")),
        manager,
    )


def _composer(text: str) -> Manifest:
    data = json.loads(text)
    found = _versions(_table(data, "require-dev"), _table(data, "require"))
    # `php: ^8.2` is the oldest that will do, and later ones are in use.
    php = found.pop("php", "").replace("^", ">=")
    return Manifest(dependencies=found, runtimes={"php": php} if php else {})


def _pyproject(text: str) -> Manifest:
    data = tomllib.loads(text)
    project, poetry = _table(data, "project"), _table(data, "tool", "poetry")
    lists = [
        *_table(project, "optional-dependencies").values(),
        *_table(data, "dependency-groups").values(),
        *_table(data, "tool", "pdm", "dev-dependencies").values(),
        _table(data, "tool", "uv").get("dev-dependencies"),
        _table(data, "build-system").get("requires"),
        project.get("dependencies"),
    ]
    groups = (_table(group, "dependencies") for group in _table(poetry, "group").values())
    found = _versions(*groups, _table(poetry, "dev-dependencies"), _table(poetry, "dependencies"))
    found |= _requirements(line for listed in lists for line in _strings(listed))
    python = project.get("requires-python") or found.get("python")
    found.pop("python", None)
    return Manifest(
        package=str(project.get("name") or poetry.get("name", "")),
        version=str(project.get("version") or poetry.get("version", "")),
        dependencies=found,
        runtimes={"python": str(python)} if python else {},
        programs=[*_table(project, "scripts"), *_table(poetry, "scripts")],
    )


def _requirements_file(text: str) -> Manifest:
    return Manifest(dependencies=_requirements(re.sub(r"(?m)(?:#|\\$).*", "", text).splitlines()))


def _requirements(lines: Iterable[str]) -> dict[str, str]:
    return dict(filter(None, map(_requirement, lines)))


@lru_cache(maxsize=1 << 12)
def _requirement(line: str) -> tuple[str, str] | None:
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        requirement = Requirement(line.strip())
    except InvalidRequirement:
        return None
    return package_name(requirement.name), str(requirement.specifier)


def _cargo(text: str) -> Manifest:
    data = tomllib.loads(text)
    package = {**_table(data, "package"), **_table(data, "workspace", "package")}
    holders = (*_table(data, "target").values(), _table(data, "workspace"), data)
    lists = ("build-dependencies", "dev-dependencies", "dependencies")
    found = _versions(*(_table(holder, key) for holder in holders for key in lists))
    binaries = data.get("bin") if isinstance(data.get("bin"), list) else None
    said = {key: value for key, value in package.items() if isinstance(value, str)}
    runtimes = {"rust": said.get("rust-version"), "edition": said.get("edition")}
    return Manifest(
        package=said.get("name", ""),
        version=said.get("version", ""),
        # To Cargo a bare version allows all that are compatible with it.
        dependencies={name: re.sub(r"^(?=\d)", "^", asked) for name, asked in found.items()},
        runtimes={
            name: f">={value}" if name == "rust" else value
            for name, value in runtimes.items()
            if value
        },
        programs=[str(_table(binary).get("name", "")) for binary in binaries or ()],
    )


def _go_mod(text: str) -> Manifest:
    modules = re.findall(r"(?m)^(?:require)?[ \t]+([\w-]+\.[\w./~-]+) v(\S+)", text)
    return Manifest(
        dependencies={package_name(name): version for name, version in modules},
        runtimes=_runtime("go", ">=", re.findall(r"(?m)^go +(\S+)", text)),
    )


def _gemfile(text: str) -> Manifest:
    gems = re.findall(
        r"""(?m)^\s*(?:gem|\w+\.add_\w*dependency)[ (]+["']([\w.-]+)["'](?:, *["']([^"']+))?""",
        text,
    )
    ruby = re.findall(r"""(?m)(?:^ruby|required_ruby_version *=) *["']([^"']+)""", text)
    return Manifest(
        dependencies={package_name(name): version for name, version in gems},
        runtimes=_runtime("ruby", "", ruby),
    )


def _pom(text: str) -> Manifest:
    from xml.etree import ElementTree

    try:
        project = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise ValueError(error) from error
    settings = {
        setting.tag.rpartition("}")[2]: setting.text or ""
        for setting in project.iterfind("{*}properties/*")
    }
    found = {}
    for holder in project.iterfind(".//*[{*}artifactId]"):
        version = holder.findtext("{*}version", "")
        name = package_name(holder.findtext("{*}artifactId", ""))
        found[name] = settings.get(version.strip("${}"), version)
    keys = ("maven.compiler.source", "maven.compiler.release", "java.version")
    java = [settings[key] for key in keys if settings.get(key, "")[:1].isdigit()]
    return Manifest(dependencies=found, runtimes=_java(java))


def _gradle(text: str) -> Manifest:
    libraries = re.findall(r"""["'][\w.-]+:([\w.-]+)(?::([\w.-]+))?[^"'\n]*["']""", text)
    plugins = re.findall(r"""\bid[ (]+["']([\w.-]+)["']\)? version ["']([\w.-]+)""", text)
    java = re.findall(
        r"(?:JavaLanguageVersion\.of\(|jvmToolchain\(|sourceCompatibility\W+"
        r"(?:JavaVersion\.VERSION_)?)(\d[\d._]*)",
        text,
    )
    found = {package_name(name): version for name, version in libraries + plugins}
    return Manifest(dependencies=found, runtimes=_java(java))


def _version_catalog(text: str) -> Manifest:
    libraries = map(str, _table(tomllib.loads(text), "libraries").values())
    names = re.findall(r"(?:\w:|'name': ')([a-zA-Z][\w.-]*)", " ".join(libraries))
    return Manifest(dependencies=dict.fromkeys(map(package_name, names), ""))


def _java(versions: list[str]) -> dict[str, str]:
    """Java 8 also goes by 1.8."""
    return _runtime("java", ">=", [re.sub("^1[._]", "", version) for version in versions])


def _runtime(name: str, sign: str, versions: list[str]) -> dict[str, str]:
    return {name: sign + versions[0]} if versions else {}


def _pin(runtime: str) -> Parser:
    return lambda text: Manifest(runtimes={runtime: text.strip().partition("\n")[0]})


def _table(value: object, *keys: str) -> Table:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _texts(table: Table) -> dict[str, str]:
    return {name: str(value) for name, value in table.items()}


def _versions(*tables: Table) -> dict[str, str]:
    return {
        package_name(name): asked
        if isinstance(asked, str)
        else str(_table(asked).get("version", ""))
        for table in tables
        for name, asked in table.items()
    }


_PARSERS: dict[str, Parser] = {
    "[Mm]akefile GNUmakefile *.mk": _makefile,
    "[Jj]ustfile .justfile *.just": _justfile,
    "[Tt]askfile.yml [Tt]askfile.yaml": _taskfile,
    "Rakefile *.rake": _rakefile,
    "mise.toml .mise.toml": _mise,
    "deno.json": _deno,
    "package.json": _package_json,
    "composer.json": _composer,
    "pyproject.toml": _pyproject,
    "*requirements*.txt": _requirements_file,
    "Cargo.toml": _cargo,
    "go.mod": _go_mod,
    "Gemfile *.gemspec": _gemfile,
    "pom.xml": _pom,
    "build.gradle build.gradle.kts": _gradle,
    "libs.versions.toml": _version_catalog,
    ".python-version": _pin("python"),
    ".nvmrc .node-version": _pin("node"),
    ".ruby-version": _pin("ruby"),
}
_RUNNERS: dict[Parser, str] = {
    _package_json: "npm",
    _deno: "deno",
    _taskfile: "task",
    _mise: "mise",
}
PATHSPECS = [f":(glob)**/{name}" for names in _PARSERS for name in names.split()]
_NAMES = {
    re.compile("|".join(map(translate, names.split()))): parser
    for names, parser in _PARSERS.items()
}
_ANY_NAME = re.compile("|".join(names.pattern for names in _NAMES))


def is_manifest(path: str) -> bool:
    return _ANY_NAME.match(split(path)[1]) is not None and not _FOREIGN.search(path)


def parse(path: str, data: bytes) -> Manifest:
    parser = next(parser for names, parser in _NAMES.items() if names.match(split(path)[1]))
    try:
        return parser(text_of(data))
    except (ValueError, RecursionError):
        return Manifest(_RUNNERS.get(parser, ""), is_readable=False)


class Dropped(NamedTuple):
    """A recipe or a dependency that a commit took out of a manifest."""

    commit: Commit
    path: str
    program: str
    """The first word of a recipe."""
    renamed_to: str


class Manifests:
    """All of the repo's manifests, with their history."""

    def __init__(self, tree: WorkTree, reader: HistoryReader) -> None:
        self._tree = tree
        self._reader = reader
        paths = sorted(filter(is_manifest, tree.files), key=lambda path: (path.count("/"), path))
        self.now = {path: parse(path, tree.read(path)) for path in paths}
        """Nearest to the root first."""

    @cached_property
    def dependencies(self) -> dict[str, str]:
        """The first manifest that has each."""
        return {name: path for path in reversed(self.now) for name in self.now[path].dependencies}

    @cached_property
    def are_readable(self) -> bool:
        return all(self.now[path].is_readable or SAMPLE.search(path) for path in self.now)

    def drops(self, what: str, name: str) -> list[Dropped]:
        """Each time that a file lost a `DEPENDENCY` or a runner's recipe, newest first."""
        return self._drops.get((what, name), [])

    @cached_property
    def _drops(self) -> dict[tuple[str, str], list[Dropped]]:
        records: Records = [(Commit(), self._uncommitted())]
        records += self._reader.records("manifests", self._read)
        drops = defaultdict(list)
        for commit, rows in records:
            for what, name, path, program, renamed_to in rows:
                drops[what, name].append(Dropped(commit, path, program, renamed_to))
        return drops

    def _uncommitted(self) -> Rows:
        deleted = {*self._tree.deleted, *(change.path for change in self._tree.staged)}
        paths = {
            f"HEAD:{path}": path for path in sorted({*self.now, *filter(is_manifest, deleted)})
        }
        return [
            row
            for name, data in gitlog.blobs(self._tree.root, paths)
            if data != self._tree.read(path := paths[name])
            for row in _dropped(path, parse(path, data), self.now.get(path, _EMPTY))
        ]

    def _read(self, revisions: str) -> Iterator[tuple[Commit, Rows]]:
        commits = self._reader.log(*_SEARCH, revisions, "--", *PATHSPECS) or []
        for start in range(0, len(commits), _COMMITS_AT_ONCE):
            batch = [
                (commit, [change for change in changes if is_manifest(change.path)])
                for commit, changes in commits[start : start + _COMMITS_AT_ONCE]
            ]
            paths = {
                blob: change.path
                for _, changes in batch
                for change in changes
                for blob in (change.old_blob, change.new_blob)
                if blob.strip("0")
            }
            contents = self._reader.blobs(paths)
            parsed = {blob: parse(paths[blob], data) for blob, data in contents.items()}
            for commit, changes in batch:
                rows: list[Sequence[str]] = []
                for change in changes:
                    after = _EMPTY if change.status == "D" else parsed.get(change.new_blob)
                    if after and (before := parsed.get(change.old_blob)):
                        rows += _dropped(change.path, before, after)
                yield commit, rows


def _dropped(path: str, before: Manifest, after: Manifest) -> Iterator[tuple[str, ...]]:
    if not after.is_readable:
        return
    added = after.recipes.keys() - before.recipes.keys()
    for name in sorted(before.recipes.keys() - after.recipes.keys()):
        recipe = before.recipes[name]
        twins = [other for other in added if after.recipes[other] == recipe != ""]
        program = "".join(recipe.split()[:1])
        yield before.runner, name, path, program, twins[0] if len(twins) == 1 else ""
    for name in sorted(before.dependencies.keys() - after.dependencies.keys()):
        yield DEPENDENCY, name, path, "", ""


def applies(path: str, folders: Sequence[str]) -> bool:
    """Whether a manifest stands in one of these folders or above one."""
    return split(path)[0] in {"", *folders, *(up for folder in folders for up in parents(folder))}
