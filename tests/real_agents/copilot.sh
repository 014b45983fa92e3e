AGENT=copilot ACTOR=copilot-cli NO_TRANSCRIPTS=1
copilot --version | head -1; project
printf '{"trustedFolders": ["%s", "%s", "%s"]}' ~/app ~/tree ~/w/app >~/.copilot/config.json

# A repo's settings cannot allow a tool, so the flag stands in for the person until --local does.
ask() {
  local allowed=(--allow-tool shell --allow-tool write)
  [ -e ~/.copilot/permissions-config.json ] || allowed+=(--allow-tool curator)
  quietly copilot -p "$PROMPT" "${allowed[@]}"
}
learn_step() { echo "{\"call\": \"curator-learn\", \"args\": {\"text\": \"$1\"}}"; }
shell_step() { echo "{\"call\": \"bash\", \"args\": {\"command\": \"$1\", \"description\": \"Run\"}}"; }
edit_step() { echo "{\"call\": \"create\", \"args\": {\"path\": \"$1\", \"file_text\": \"x\"}}"; }
subagent_step() {
  echo '{"call": "task", "args": {"agent_type": "explore", "name": "look",' \
    "\"description\": \"Look\", \"prompt\": \"$1\"}}"
}

# Copilot runs Claude Code's hooks as well as its own.
curator connect claude --yes >>~/setup.log 2>&1; script; ask; delivered "with Claude connected too: "
curator connect claude --remove --yes >>~/setup.log 2>&1
guard_checks
common_checks
finish copilot -p
