AGENT=gemini ACTOR=gemini-cli-mcp-client
AFTER_SUBAGENT=('{"call": "complete_task", "args": {"result": {"response": "Done."}}}')
gemini --version; project
printf '{"%s": "TRUST_FOLDER", "%s": "TRUST_FOLDER", "%s": "TRUST_FOLDER"}' ~/app ~/tree ~/w/app \
  >~/.gemini/trustedFolders.json

ask() { quietly gemini -p "$PROMPT" --allowed-tools run_shell_command,write_file,invoke_agent; }
# Gemini adds this argument to every tool.
learn_step() { echo "{\"call\": \"mcp_curator_learn\", \"args\": {\"text\": \"$1\", \"wait_for_previous\": true}}"; }
shell_step() { echo "{\"call\": \"run_shell_command\", \"args\": {\"command\": \"$1\"}}"; }
edit_step() { echo "{\"call\": \"write_file\", \"args\": {\"file_path\": \"$1\", \"content\": \"x\"}}"; }
subagent_step() { echo "{\"call\": \"invoke_agent\", \"args\": {\"agent_name\": \"generalist\", \"prompt\": \"$1\"}}"; }

. /opt/harness/harvest.sh
. /opt/harness/audit.sh
guard_checks
common_checks
finish gemini -p
