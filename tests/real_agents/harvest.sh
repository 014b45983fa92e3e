# `curator harvest --with $AGENT`, on a transcript that the agent has just written, in ~/app.
GUIDANCE="Always sign the release tags, and ask @src/a.py who may."
TOKEN=ghp_$(printf 'a1B2%.0s' 1 2 3 4 5 6 7 8 9)

reply() {
  python - "$AGENT" "$1" <<'EOF'
import json, sys
reply = {"proposals": [{"text": "WORDMARK sign tags", "lane": "rule", "quote": sys.argv[2]}]}
call = {"call": "StructuredOutput", "args": reply}
print(json.dumps(call if sys.argv[1] == "claude" else {"say": json.dumps(reply), "bare": True}))
EOF
}
harvest() { curator harvest --with "$AGENT" --yes "$@" </dev/null >~/harvest.log 2>&1; }
told() { grep -q -- "$1" ~/harvest.log || { tail -3 ~/harvest.log; false; }; }
not() { ! "$@"; }
nothing_arrived() { [ "$(curator list --scope private --json)" = "[]" ]; }
offers_a_tool() { grep -qE '"(Bash|Read|run_shell_command|read_file|spawn_agent)"|### `?exec_command|mcp_+curator' ~/requests/*.json; }
is_running() { cat /proc/[0-9]*/cmdline 2>/dev/null | grep -qaE 'safe[-]mode|[-]-ephemeral|deny[.]toml'; }

# A server of the user's own, which leaves a mark when it is started.
case $AGENT in
  claude) scope=(--scope user) command=(-- touch) ;;
  codex) scope=() command=(-- touch) ;;
  gemini) scope=(--scope user) command=(touch) ;;
esac
quietly "$AGENT" mcp add "${scope[@]}" own "${command[@]}" ~/started
commit; script; PROMPT="${GUIDANCE/@/\\@} Log in with $TOKEN" ask
check "harvest: an ordinary run offers tools" offers_a_tool
check "harvest: and starts the user's server" test -e ~/started
rm -f ~/started; script "$(reply "Always rewrite it in Rust")"; harvest
check "harvest: an invented quotation is dropped" told "its quotation is not in what you typed"
check "harvest: the typed turn is sent" sent "Always sign the release tags"
check "harvest: its secret is not" not sent "$TOKEN"
check "harvest: no file is sent" not sent "x = 1"
check "harvest: no hook or rule adds to it" not sent 'PINMARK\|FACTMARK\|RULEMARK'
check "harvest: no tool is offered" not offers_a_tool
check "harvest: no server of the user is started" test ! -e ~/started
script '{"say": "Sure! {proposals", "bare": true}'
check "harvest: a malformed reply fails" not harvest
check "harvest: and says so" told "not the JSON\|failed, so nothing was added"
script '{"say": "Late.", "bare": true, "sleep": 60}'; harvest --timeout 15
check "harvest: a timeout is reported" told "no answer in 15 seconds"
sleep 1; check "harvest: and the program is gone" not is_running
check "harvest: none of these added anything" nothing_arrived
script "$(reply "Always sign the release tags")"; harvest
check "harvest: a cited proposal waits, privately" grep -q "private.*proposed.*WORDMARK" <(curator list)
check "harvest: the repo is untouched" is_clean
quietly "$AGENT" mcp remove "${scope[@]}" own
