# Sourced inside the jail: dummy keys, the scripted model, and the checks that every agent gets.
[ "$(awk 'NR>2{print $1}' /proc/net/dev)" = lo: ] || { echo "More than loopback is here."; exit 2; }

MOCK=http://127.0.0.1:8099
export USER=dev LANG=C.UTF-8 SHELL=/bin/bash TERM=xterm-256color DO_NOT_TRACK=1
export CURATOR_HOME=~/.curator-home
export CLAUDE_CONFIG_DIR=~/.claude ANTHROPIC_BASE_URL=$MOCK ANTHROPIC_API_KEY=dummy
export DISABLE_TELEMETRY=1 DISABLE_AUTOUPDATER=1 CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
export CODEX_HOME=~/.codex MOCK_KEY=dummy
export GEMINI_CLI_HOME=~ GOOGLE_GEMINI_BASE_URL=$MOCK GEMINI_API_KEY=dummy
export COPILOT_OFFLINE=true COPILOT_AUTO_UPDATE=false COPILOT_MODEL=gpt-4.1
export COPILOT_PROVIDER_BASE_URL=$MOCK/v1 COPILOT_PROVIDER_API_KEY=dummy
export SSL_CERT_FILE=/opt/node/ssl/cacert.pem # Copilot does not start without root certificates.
export OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 npm_config_offline=true
export OPENCODE_DISABLE_DEFAULT_PLUGINS=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1
export OPENCODE_CONFIG_CONTENT='{"model": "mock/m", "provider": {"mock": {"models": {"m": {}},
  "npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "'$MOCK'/v1", "apiKey": "dummy"}}}}'

mkdir -p ~/.claude ~/.codex ~/.copilot ~/.gemini ~/bin
PATH=~/bin:$PATH
ln -s /opt/pk/node_modules/@anthropic-ai/claude-code-linux-x64/claude ~/bin/claude
ln -s /opt/pk/node_modules/opencode-linux-x64/bin/opencode ~/bin/opencode
cat >~/.codex/config.toml <<EOF
model_provider = "mock"
check_for_update_on_startup = false
features.daemon_updates = false
analytics.enabled = false
[model_providers.mock]
name = "mock"
base_url = "$MOCK/v1"
env_key = "MOCK_KEY"
EOF
cat >~/.gemini/settings.json <<EOF
{"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"},
 "privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
 "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}
EOF
git config --global user.name Dev
git config --global user.email dev@example.com
git config --global init.defaultBranch main
python /opt/harness/mock.py 2>~/mock.log &
until (: </dev/tcp/127.0.0.1/8099) 2>/dev/null; do sleep 0.1; done

PROMPT="add a column to the bookings table"
PASSED=0 FAILED=0

# What the model does next, one step for each argument. Earlier requests are forgotten.
script() { printf '%s\n' "$@" >~/script; rm -f ~/requests/*; }
quietly() { timeout 120 "$@" </dev/null >>~/agent.log 2>&1; }
sent() { cat ~/requests/*.json 2>/dev/null | grep -q -- "$1"; }
most_copies() { for file in ~/requests/*.json; do grep -o -- "$1" "$file" | wc -l; done | sort -n | tail -1; }
sent_once() { [ "$(most_copies "$1")" = 1 ]; }
logged() { curator log | grep -q -- "$1"; }
subagent_got() { grep -l SUBTASK ~/requests/*.json | xargs -r grep -L "$PROMPT" | xargs -r cat | grep -q "$1"; }
is_clean() { [ -z "$(git status --porcelain)" ]; }
json_id() { python -c 'import json, sys; print(json.load(sys.stdin)["id"])'; }
commit() { git add -A; git commit -qm work --allow-empty; }

check() {
  if "${@:2}"; then echo "ok    $1"; PASSED=$((PASSED + 1))
  else echo "FAIL  $1"; FAILED=$((FAILED + 1)); fi
}

delivered() {
  check "${1:-}hooks deliver a pin, once" sent_once PINMARK
  check "${1:-}hooks deliver recall, once" sent_once FACTMARK
  check "${1:-}rendered rules arrive" sent RULEMARK
}

# ~/app, connected to $AGENT, with a rendered rule and some entries that only hooks can deliver.
project() {
  mkdir -p ~/app/src; cd ~/app; git init -q; echo 'x = 1' >src/a.py
  {
    curator pin "PINMARK do not touch billing" --on "agent:$AGENT"
    curator remember "FACTMARK the bookings table is partitioned by month" --approve
    curator remember 'FILEMARK `src/a.py` is generated' --approve
    curator remember 'FIXMARK on `cannot access '\''fixtures'\''`, run make fixtures' --approve
    curator learn "RULEMARK indent with tabs" --approve
    curator render
    curator connect "$AGENT" --yes
  } >~/setup.log 2>&1
  commit
}

# Each agent's script sets AGENT and ACTOR, and defines these:
#   ask          runs it with $PROMPT, allowing its shell but saying nothing of Curator's tools
#   learn_step, shell_step, subagent_step    each prints a step for the model
common_checks() {
  script "$(shell_step "curator learn shell")" "$(learn_step first)"; ask; delivered
  check "learn lands, from $ACTOR" logged "$ACTOR .*first"
  check "a write from its shell has the same name" logged "$ACTOR .* shell"

  script "$(shell_step "cat src/a.py")" "$(shell_step "ls fixtures")" "$(shell_step "cat src/a.py")"; ask
  check "a file brings its fact, once" sent_once FILEMARK
  check "an error brings its fix" sent_once FIXMARK
  script "$(subagent_step SUBTASK)" "${AFTER_SUBAGENT[@]}"; ask
  check "a subagent gets the pins" subagent_got PINMARK
  check "doctor says when the hook ran" grep -q "hook last ran" <(curator doctor)

  script; PATH=${PATH/$(dirname "$(command -v curator)"):/} ask
  check "without Curator, it still answers" test $? = 0
  check "without Curator, rendered rules arrive" sent RULEMARK

  commit; git worktree add -q -b other ~/tree; cd ~/tree
  script "$(shell_step true)" "$(learn_step there)"; ask; delivered "in a worktree: "
  check "in a worktree: learn lands there" logged there

  cd ~/app; curator connect "$AGENT" --local --yes >>~/setup.log 2>&1
  check "--local changes nothing in the repo" is_clean
  script; ask; delivered "with both connections: "
  cd src; script; ask; delivered "from a sub-folder: "

  cd ~/app; curator connect "$AGENT" --remove --yes >>~/setup.log 2>&1; cd src
  script "$(shell_step true)" "$(TOOL=${LOCAL_TOOL:-} learn_step alone)"; ask; delivered "with --local alone: "
  check "with --local alone: learn lands" logged "$ACTOR .*alone"
  check "a sub-folder gets no store of its own" test ! -e .curator
}

# edit_step PATH prints a step in which the agent's own edit tool adds that file.
guard_checks() {
  local rule
  rule=$(curator learn "GUARDMARK leave the stamp alone" --approve --json | json_id)
  curator guard "$rule" --run "touch stamp" >>~/setup.log 2>&1
  script "$(shell_step "touch stamp")"; ask
  check "a guard stops a command" test ! -e stamp
  check "and the rule's words are sent" sent GUARDMARK
  script "$(shell_step "touch stamp")" "$(shell_step "touch stamp")"; ask
  check "the retry gets through" test -e stamp
  check "each stop is counted once" grep -q "Stopped 2 calls" <(curator show "$rule")
  rm -f stamp; curator guard "$rule" --run "touch stamp" --deny >>~/setup.log 2>&1
  script "$(shell_step "touch stamp")" "$(shell_step "touch stamp")"; ask
  check "with --deny it does not" test ! -e stamp

  curator guard "$rule" --edit "*.gen" >>~/setup.log 2>&1
  script "$(edit_step ~/app/a.gen)"; ask
  check "a guard stops an edit" test ! -e a.gen
  script "$(edit_step ~/app/a.gen)" "$(edit_step ~/app/a.gen)"; ask
  check "the edit's retry gets through" test -e a.gen

  curator guard "$rule" --before "touch stamp" --require true >>~/setup.log 2>&1
  script "$(edit_step ~/app/b.gen)" "$(shell_step "touch stamp early")" "$(shell_step true)" \
    "$(shell_step "touch stamp")"; ask
  check "a guard waits for a check after an edit" test ! -e early -a -e stamp
  [ -n "${NO_TRANSCRIPTS:-}" ] || check "the replay finds that call in its transcript" \
    grep -q "touch stamp early" <(curator guard "$rule" --dry-run)
  rm -f stamp early ./*.gen; curator deprecate "$rule" >>~/setup.log
}

finish() {
  # The layouts are tried with nothing of Curator's in the user's settings.
  curator -C ~/app connect "$AGENT" --local --remove --yes >>~/setup.log 2>&1
  check "loads agrees with what was sent" python /opt/harness/loads.py "$AGENT" "$@"
  echo "$AGENT: $PASSED passed, $FAILED failed"
  exit $((FAILED > 0))
}
