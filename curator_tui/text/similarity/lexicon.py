"""What engineering words mean. Any inflection matches, and `_` joins the words of a phrase."""

# Each line is one concept, named by its first word.
SYNONYMS = """
use utilize employ adopt rely_on go_with stick_to stick_with reach_for choose chose pick opt_for
use prefer favor favour standardize_on switch_to go_through via
run execute invoke launch trigger perform
keep retain retention preserve store save persist
keep live reside locate put place hold belong go_in sit host kept stay remain
write author implement draft
add introduce include append attach carry provide supply accompany come_with ship_with
create generate produce
delete remove drop erase purge clean_up wipe strip prune get_rid_of
change modify edit alter touch update amend mutate tweak rewrite
upgrade bump
check verify validate confirm
fix repair mend resolve
deploy deployment ship roll_out rollout
commit check_in check_into version_control source_control
rollback roll_back revert
retry reattempt try_again attempt
start start_with prefix begin boot spin_up startup
stop halt shut_down terminate kill
restart reboot
fetch retrieve download
send emit transmit deliver
raise throw
return respond respond_with reply_with
swallow suppress silence
mock stub fake
ask consult check_with ask_for_confirmation ask_for_permission ask_for_approval ask_the_user
approve approval sign_off signoff
show display
explain describe description explanation
expire expiry expiration ttl valid_for lifetime time_to_live
timeout time_out
rotate rotation
encrypt encryption
paginate pagination
indent indentation
lint linter
format formatter
typecheck type_check type_checker
annotation annotate type_hint type_annotation hint
docs documentation document
docstring doc_comment doc_string
test test_suite suite spec test_case
e2e end_to_end
pr pull_request merge_request mr
ci continuous_integration ci_pipeline
repo repository codebase code_base
folder directory dir
config configuration configure settings
env environment
envvar environment_variable env_var env_variable
dependency dep package library lib third_party_package third_party_library
secret credential
database db
postgres postgresql pg
mongo mongodb
kubernetes k8s
javascript js
typescript ts
node nodejs node.js
golang go_language
production prod
development dev
frontend front_end client_side
backend back_end server_side server
auth authentication authenticate
login log_in sign_in signin
error exception
bug defect
issue ticket
function method func
argument parameter param arg
variable var
message msg
character char
endpoint route
response reply answer
timestamp datetime
money monetary currency
amount price
app application
user customer
admin administrator
image picture
lockfile lock_file
changelog change_log
hardcode hard_code
forcepush force_push push_force
backup back_up
backoff back_off
commentedout comment_out
setup set_up
rerun re_run
email e_mail
short concise brief terse succinct
verbose lengthy wordy
small smaller tiny
large larger big bigger huge
fast quick
flaky flake fail_intermittently fail_randomly intermittent unreliable nondeterministic
fail failure break broken crash
pass green succeed
descriptive meaningful
unused dead
manual by_hand hand
automatic auto
async asynchronous
sync synchronous
parallel concurrent
sequential serial one_at_a_time
daily every_day each_day once_a_day per_day
nightly every_night each_night once_a_night
weekly every_week each_week once_a_week
monthly every_month each_month once_a_month
hourly every_hour each_hour once_an_hour
before prior_to ahead_of
wildcard star
listen serve
same identical
separate own dedicated
single one_single
outdated stale obsolete
log logger
readonly read_only
snakecase snake_case
camelcase camel_case lower_camel_case
pascalcase pascal_case
kebabcase kebab_case
uppercase upper_case all_caps
lowercase lower_case
singlequote single_quote
doublequote double_quote
localtime local_time local_timezone local_time_zone
timezone time_zone
mergecommit merge_commit
githubactions github_actions
gitlabci gitlab_ci
americanenglish american_english us_english american_spelling
britishenglish british_english uk_english british_spelling
namedexport named_export
defaultexport default_export
pasttense past_tense
presenttense present_tense
imperative imperative_mood
styledcomponents styled_components
cssmodules css_modules
tailwind tailwind_css tailwindcss
float floating_point
integer int
incremental gradual step_by_step stepwise
softdelete soft_delete
harddelete hard_delete
end end_with suffix
review code_review peer_review reviewer
precommit pre_commit
thirdparty third_party
pin lock_down
split break_up divide
extract factor_out
reuse re_use
sanitize escape
redact mask scrub
notify alert inform tell
slow sluggish
reference mention cite link refer
id identifier
url uri
job cron_job background_job
hang freeze stall
refuse deny decline
reset reinitialize
compress gzip
sort order_by
seed fixture_data
colocate next_to alongside beside
newline line_break
lf unix_line_ending
latest newest most_recent
old older previous
isolate isolation independent
classcomponent class_component class_based_component
functioncomponent function_component functional_component
"""

# Words that say how strongly something is asked for, by the mark that stands for them.
MARKS = {
    "!never": """not never no none nobody nothing neither avoid bypass forbid forbidden prohibit ban
        disallow refrain skip omit exclude disable turn_off switch_off off off_limits discourage
        no_longer under_no_circumstances stay_away steer_clear stop_using leave_out unsupported
        unsafe unacceptable""",
    "!may": "allow permit may can fine ok okay acceptable feel_free free_to safe welcome",
    "!optional": """optional unnecessary not_need no_need need_not not_have_to not_required
        not_necessary not_mandatory""",
    "!must": "must require need mandatory have_to has_to necessary compulsory not_optional",
    "!all": "always all every each everywhere any anywhere ever everything",
    "!only": "only solely exclusively",
    "!without": "without",
    "!instead": "instead_of rather_than in_place_of as_opposed_to in_preference_to",
    "!most": """at_most no_more_than not_more_than up_to max maximum limit cap less_than fewer_than
        within not_exceed no_longer_than not_longer_than or_less or_fewer shorter_than""",
    "!least": "at_least minimum min no_less_than no_fewer_than or_more or_later or_newer or_higher",
    "!above": "more_than exceed longer_than greater_than larger_than bigger_than above beyond",
}

# Ways to urge a rule that add nothing to it.
URGINGS = """
please make_sure be_sure ensure remember_to try_to not_forget_to never_forget_to in_order_to at_all
at_all_times turn_on enable
"""

# Words that a rewording adds, drops or swaps freely.
LIGHT_WORDS = """
use run keep write add create make set code project repo change direct straight work thing way tool
value default follow apply go take give define handle manage management base style convention
standard format source proper correct good best clear long length size number time whole entire full
version level open content item case mode option step process everyone anyone somebody someone
anything something leave instead framework runner manager exist happen occur able form type text
wait before appear silently freely behind carefully explicitly consistently actual real plain simple
appropriate relevant corresponding accompanying given specific particular kind sort total overall
entirely completely fully immediately right away properly come become get see look find let mean
involve consist treat consider aim expect intend suppose recommend encourage expression ideally
typically normally possible practice approach pattern policy rule requirement purpose part piece bit
lot listen point perform conduct implement specify declare express represent maintain enforce adhere
comply conform remember forget sure throughout monorepo workspace developer engineer contributor
agent assistant team people person syntax naming entry instance action task official
primary sole preferred choice cut period duration interval window threshold note per one
yet already still across around like want currently simply strictly generally usually really
"""

# These may be left out, but one in place of another changes the subject.
LIGHT_NOUNS = """
file folder branch message line name app system service command data call module script key field
statement new current first last
"""

# In a short sentence, these light verbs are the message.
LIGHT_ACTS = "run write change format create open"

# One thing cannot be done in two of these ways. After `|`, the purpose, which goes without saying.
RIVALS = """
npm pnpm yarn bun | dependency install javascript node script
pip uv poetry pipenv conda pdm | dependency install python env virtual
tab space | indent
singlequote doublequote | literal
snakecase camelcase pascalcase kebabcase uppercase |
uppercase lowercase |
pytest unittest nose | test python unit
jest vitest mocha jasmine ava | test unit
playwright cypress selenium puppeteer | e2e test browser
black ruff yapf autopep8 | python
ruff flake8 pylint | lint python
prettier biome dprint |
eslint biome oxlint tslint | lint
mypy pyright pyre | typecheck python
webpack vite rollup esbuild parcel turbopack | bundle bundler build
postgres mysql sqlite mongo mariadb dynamodb redis memcached cassandra memory disk s3 | database
kafka rabbitmq sqs nats redis pubsub | queue broker
react vue svelte angular | ui component
django flask fastapi | web
express fastify koa hono | web
requests httpx aiohttp urllib | http client dependency
axios fetch ky | http client request
redux zustand mobx jotai recoil | state management
tailwind styledcomponents cssmodules sass bootstrap | css component
prisma drizzle typeorm sequelize knex | orm
moment dayjs luxon | date
rest graphql grpc soap | api
json yaml toml xml ini csv protobuf |
aws gcp azure heroku vercel netlify cloudflare | cloud
githubactions gitlabci jenkins circleci travis buildkite | ci
terraform pulumi cloudformation cdk | infrastructure
docker podman | container
maven gradle bazel | build
nginx apache caddy traefik | proxy
rebase merge squash mergecommit | pr
utc localtime | timezone
lf crlf | end
typescript javascript | language
python golang rust java kotlin ruby typescript | language
english chinese japanese german french spanish | language
americanenglish britishenglish | spell
namedexport defaultexport |
imperative pasttense presenttense |
bcrypt argon2 scrypt md5 pbkdf2 | hash
mit gpl apache bsd agpl | license
integer float decimal uuid | cent
jwt cookie localstorage | token
jira linear trello | track
npm make just | task
absolute relative |
async sync |
parallel sequential |
manual automatic |
short verbose detailed |
small large |
true false |
mutable immutable |
stateless stateful |
ascending descending |
singular plural |
light dark | theme
increase decrease |
accept reject |
pass fail |
fast slow |
softdelete harddelete |
classcomponent functioncomponent | react
optimistic pessimistic |
monolith microservice |
formal casual informal | tone
eager lazy |
daily weekly monthly hourly quarterly |
nightly weekly monthly hourly |
"""

# Rivals only as a value ("the default branch is main"); elsewhere they just mark another subject.
VALUE_RIVALS = """
main master develop trunk
public private
lint format
delete keep
delete add
delete create
start stop
read write
first last
debug info warn warning error
monday tuesday wednesday thursday friday saturday sunday
"""

# Words that narrow a statement to one part of the world.
SCOPES = """
frontend backend production staging development local ci test e2e unit integration linux windows
macos ios android mobile web desktop server client public private internal external legacy main
master feature release hotfix monday tuesday wednesday thursday friday saturday sunday weekend
admin guest free paid debug major minor patch read generated python typescript javascript
golang rust java
"""

CONDITION_OPENERS = "when whenever if while during unless except until"
PLACE_OPENERS = "in on for inside at from"

# With these, naming two rivals is no choice between them.
INCLUSIVE_WORDS = "support compatible available understand know learn offer"

# A number after one of these is a value. After any other noun it names a thing: "issue 12".
SETTINGS = """
port version timeout length width size count depth retry return status code coverage threshold
python node java golang ruby php rust postgres mysql redis react angular vue django rails ubuntu
typescript tls sdk jdk level default set use run target pin worker indent concurrency expire exit
keep allow wait take last listen
"""

# Each line: the dimension, how many base units, then the spellings.
UNITS = """
time 0.001 ms msec millisecond
time 1 s sec second
time 60 m min mins minute
time 3600 h hr hrs hour
time 86400 d day
time 604800 week
time 2592000 month
time 31536000 year
size 1 byte
size 1024 kb kib kilobyte
size 1048576 mb mib megabyte
size 1073741824 gb gib gigabyte
size 1099511627776 tb tib terabyte
share 1 % percent
count 1 x time
characters 1 character char column col
pixels 1 px pixel
count 1000 k thousand
count 1000000 million
"""

NUMBER_WORDS = """
zero=0 one=1 two=2 twice=2 three=3 four=4 five=5 six=6 seven=7 eight=8 nine=9 ten=10 twelve=12
fourteen=14 fifteen=15 twenty=20 thirty=30 forty=40 fifty=50 sixty=60 eighty=80 ninety=90
"""

CJK_FILLERS = """
してください ください すること します です ます する こと 必ず 常に
请 請 必须 务必 应该 始终 总是 一定要 都 的 了 和 与 及 は を が
"""
CJK_NEGATIONS = """
してはいけない しないで しない ません ない 禁止 不要 不得 不能 不可 切勿 不 勿 别 没 未 非 无
"""

# A number after one of these names a thing, whatever follows.
LABELS = """
issue pr rule module step phase stage job task item entry fact note service component shard node
bug case test migration sprint round team tenant region build release section table queue decision
"""

# Verbs whose subject and object cannot trade places.
DIRECTED_VERBS = "import call depend extend wrap own block replace override inherit send read"

# A rival right after one of these is what the sentence picks.
BEFORE_A_CHOICE = """
use with using have has as to is are be by into through at under : = write keep give return run
"""

# Rivals that say how something is done, and so can follow any verb.
MANNERS = """
async sync parallel sequential manual automatic short verbose detailed small large daily weekly
monthly hourly quarterly nightly eager lazy true false ascending descending uppercase lowercase
"""

RIVAL_VERBS = "softdelete harddelete accept reject increase decrease"
