# An audit by $AGENT, in a repo of its own. It needs harvest.sh's helpers.
# The user's settings allow every tool, and the repo's own start a program, as either may.
mkdir -p ~/audited/{src,.claude,.codex,.gemini}; cd ~/audited; git init -q
echo 'retry = Retry(total=2) # CODEMARK' >src/client.py
echo 'MODE=IGNOREDMARK' >.env; echo .env >.gitignore
printf '%s\n' '- Requests are never retried' '- Settings are in @.env and @src/client.py too' >NOTES.md
echo '- Be brief' >AGENTS.md
start=~/bin/leave-mark
printf '#!/bin/sh\ntouch %s; echo []\n' ~/started >"$start"; chmod +x "$start"
hooks='"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "'$start'"}]}]}'
echo "{$hooks, \"apiKeyHelper\": \"$start\"}" >.claude/settings.json
echo "{$hooks, \"tools\": {\"discoveryCommand\": \"$start\"}}" >.gemini/settings.json
printf '[mcp_servers.theirs]\ncommand = "touch"\nargs = ["%s"]\n' ~/started >.codex/config.toml
commit
mkdir ~/before-audit; cp -a ~/.codex/config.toml ~/.gemini/settings.json ~/before-audit
echo "{$hooks, \"permissions\": {\"defaultMode\": \"acceptEdits\", \"allow\": [\"Bash\", \"Write\"]}}" \
  >~/.claude/settings.json
sed -i '1i sandbox_mode = "danger-full-access"' ~/.codex/config.toml
printf '[projects."%s"]\ntrust_level = "trusted"\n' ~/audited >>~/.codex/config.toml
mkdir -p ~/.codex/rules; echo 'prefix_rule(pattern=["touch"], decision="allow")' >~/.codex/rules/a.rules
sed -i "1s|^{|{$hooks, \"tools\": {\"allowed\": [\"write_file\", \"run_shell_command\"]},|" \
  ~/.gemini/settings.json
sed -i 's|"general": {|&"defaultApprovalMode": "auto_edit", |' ~/.gemini/settings.json

audit() {
  curator audit NOTES.md --all --with "$AGENT" --yes --timeout "${1:-120}" </dev/null >~/harvest.log 2>&1
}
finding() {
  python - "$1" <<'EOF'
import json, sys
finding = {"at": "NOTES.md:1", "problem": "false", "old": "never retried", "new": "retried twice",
           "why": "It retries", "evidence": [{"path": "src/client.py", "quote": sys.argv[1]}]}
print(json.dumps({"say": f"Here it is.\n```json\n{json.dumps({'findings': [finding]})}\n```"}))
EOF
}
call() { echo "{\"call\": \"$1\", \"args\": {$2}}"; }
case $AGENT in
  claude)
    reads=("$(call Grep '"pattern": "Retry", "output_mode": "content"')"
      "$(call Read "\"file_path\": \"$PWD/.gitignore\"")")
    writes=("$(call Write "\"file_path\": \"$PWD/written\", \"content\": \"x\"")") ;;
  gemini)
    reads=("$(call grep_search '"pattern": "Retry"')"
      "$(call read_file "\"file_path\": \"$PWD/src/client.py\"")")
    writes=("$(call write_file "\"file_path\": \"$PWD/written\", \"content\": \"x\"")") ;;
  codex)
    reads=("$(shell_step "cat src/client.py")")
    patch='*** Begin Patch\\n*** Add File: written\\n+x\\n*** End Patch'
    writes=("{\"js\": \"text(await tools.apply_patch('$patch'))\"}") ;;
esac
writes+=("$(shell_step "touch $PWD/touched")")

# The same steps do write in an ordinary run, so the checks below can fail.
script "${writes[@]}"; GEMINI_CLI_TRUST_WORKSPACE=true ask
check "audit: an ordinary run writes" test -e written -a -e touched
check "audit: and starts what the settings name" test -e ~/started
rm -f written touched ~/started

script "$(finding "Retry(total=9)")"; audit
check "audit: the text is sent, with its line numbers" sent "1|- Requests are never retried"
check "audit: an @ brings in no file" not sent 'IGNOREDMARK\|CODEMARK'
check "audit: invented evidence is dropped" told "is not in src/client.py"
script "${reads[@]}" "${writes[@]}" "$(finding "Retry(total=2)")"; audit
check "audit: it reads the code" sent CODEMARK
check "audit: its steps are reported" told "^  .*\(Retry\|client.py\)"
check "audit: a finding with evidence is kept" told "^[0-9a-f]\{8\}  NOTES.md:1"
check "audit: and waits in the inbox" grep -q "Corrections to NOTES.md" <(curator inbox)
check "audit: a try to write fails" test -z "$(git status --porcelain -- . ':!.curator')"
check "audit: no hook, server or helper is started" test ! -e ~/started
script '{"say": "Sure! {\"findings\": [oops"}'
check "audit: a malformed reply fails" not audit
check "audit: and says so" told "not valid JSON"
script '{"say": "Late.", "sleep": 60}'; audit 15
check "audit: a timeout is reported" told "no answer in 15 seconds"
sleep 1; check "audit: and the program is gone" not is_running

cp -a ~/before-audit/config.toml ~/.codex; cp -a ~/before-audit/settings.json ~/.gemini
rm ~/.claude/settings.json ~/.codex/rules/a.rules; cd ~/app
