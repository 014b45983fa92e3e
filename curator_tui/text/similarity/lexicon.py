"""The few words whose meaning the comparison knows. Any inflection matches."""

# Each line is one thing under several names. `_` joins the words of a phrase.
SYNONYMS = """
delete remove
edit modify change
folder directory
pr pull_request merge_request
repo repository codebase
config configuration
db database
postgres postgresql
doc docs documentation
backoff back_off
lockfile lock_file
forcepush force_push
snakecase snake_case
camelcase camel_case
pascalcase pascal_case
kebabcase kebab_case
singlequote single_quote
doublequote double_quote
"""

# Words that a rewording adds, drops or swaps freely.
LIGHT = """
use always please ensure remember make_sure be_sure keep kept store put go live belong follow prefer
set run enable every critical note project code directly
"""

DENIALS = "not never no none nobody nothing without"
BANS = "avoid forbid prohibit ban disallow skip forget disable off"
PERMISSIONS = "allow permit may can fine ok okay"
DEMANDS = "must require need mandatory"
WAIVERS = "optional unnecessary"

# Stop words that search ignores. Here they change what a sentence says.
TELLING = "before after then only if when until while or over under above below against up down out"

# One thing cannot be done in two of these ways. After `|`, the purpose, which goes without saying.
RIVALS = """
npm pnpm yarn bun | dependency package manager install
pip uv poetry pipenv conda pdm | dependency package manager install
tab space | indent indentation
singlequote doublequote | string
snakecase camelcase pascalcase kebabcase |
pytest unittest | test write
jest vitest mocha | test write
playwright cypress selenium | test write
black ruff yapf | format
ruff flake8 pylint | lint
prettier biome | format
eslint biome oxlint | lint
mypy pyright | type check
postgres mysql sqlite mongodb redis | db
maven gradle | build
rebase squash | merge
== === |
"""

# What instruction files have sections on. The first word of a line is that area's name.
AREAS = """
Tests testing pytest jest vitest mock fixture coverage
Git commit branch rebase squash pr
Dependencies package library lockfile
Errors exception log logging panic
Docs docstring readme changelog
Style naming formatting lint indent indentation
Security secret credential password
Database sql migration
"""

# A number after one of these names a thing, where elsewhere it is a value.
LABELS = """
issue pr rule module step phase stage job task item entry fact note service component shard bug case
test migration sprint round team section table option example http status error ticket pep rfc
# by on
"""

# With these, two values or two tools can both be right.
INCLUSIVE = "support compatible available took was were had or"

# Each line: the dimension, how many base units, then the spellings.
UNITS = """
time 0.001 ms millisecond milliseconds
time 1 s sec second seconds
time 60 min minute minutes
time 3600 h hour hours
time 86400 day days
time 604800 week weeks
size 1 kb
size 1024 mb
size 1048576 gb
number 1 character characters char chars column columns
"""

NUMBERS = "zero one two three four five six seven eight nine ten"

CJK_FILLERS = """
してください ください すること します です ます する こと 必ず 常に
请 請 必须 务必 应该 始终 总是 一定要 都 的 了 和 与 及 は を が
"""
CJK_NEGATIONS = """
してはいけない しないで しない ません ない 禁止 不要 不得 不能 不可 切勿 不 勿 别 没 未 非 无
"""
