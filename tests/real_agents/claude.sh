AGENT=claude ACTOR=claude-code LOCAL_TOOL=mcp__plugin_curator_curator__learn
AFTER_SUBAGENT=('{"say": "Done.", "sleep": 3}')
claude --version; project
trusted='{"hasTrustDialogAccepted": true}'
echo "{\"projects\": {\"$HOME/app\": $trusted, \"$HOME/w/app\": $trusted}}" >~/.claude/.claude.json

ask() { quietly claude -p "$PROMPT" --permission-mode default --allowedTools Bash Write; }
learn_step() { echo "{\"call\": \"${TOOL:-mcp__curator__learn}\", \"args\": {\"text\": \"$1\"}}"; }
shell_step() { echo "{\"call\": \"Bash\", \"args\": {\"command\": \"$1\"}}"; }
edit_step() { echo "{\"call\": \"Write\", \"args\": {\"file_path\": \"$1\", \"content\": \"x\"}}"; }
subagent_step() { echo "{\"call\": \"Agent\", \"args\": {\"description\": \"Look\", \"prompt\": \"$1\"}}"; }

. /opt/harness/harvest.sh
. /opt/harness/audit.sh
guard_checks
common_checks
finish claude -p
