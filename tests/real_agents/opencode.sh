AGENT=opencode ACTOR=opencode
opencode --version; project

ask() { quietly opencode run "$PROMPT"; }
learn_step() { echo "{\"call\": \"curator_learn\", \"args\": {\"text\": \"$1\"}}"; }
shell_step() { echo "{\"call\": \"bash\", \"args\": {\"command\": \"$1\", \"description\": \"Run\"}}"; }
subagent_step() {
  echo '{"call": "task", "args": {"subagent_type": "general",' \
    "\"description\": \"Look\", \"prompt\": \"$1\"}}"
}

common_checks
finish opencode run
