AGENT=codex ACTOR=codex-mcp-client
AFTER_SUBAGENT=('{"say": "Done.", "sleep": 3}')
codex --version; project
printf '[projects."%s"]\ntrust_level = "trusted"\n' ~/app ~/w/app >>~/.codex/config.toml

# The flag stands in for the "Hooks need review" dialog, which `codex exec` does not have.
ask() { quietly codex exec --dangerously-bypass-hook-trust "$PROMPT"; }
learn_step() { echo "{\"js\": \"text(await tools.mcp__curator__learn({text: '$1'}))\"}"; }
shell_step() { echo "{\"js\": \"text(await tools.exec_command({cmd: '$1', login: false}))\"}"; }
edit_step() {
  echo "{\"js\": \"text(await tools.apply_patch('*** Begin Patch\\\\n*** Add File: $1\\\\n+x\\\\n*** End Patch'))\"}"
}
subagent_step() {
  echo '{"call": "spawn_agent", "space": "collaboration",' \
    "\"args\": {\"task_name\": \"look\", \"message\": \"$1\", \"fork_turns\": \"none\"}}"
}

script "$(shell_step true)" "$(learn_step named)"; CURATOR_ACTOR=bot ask
check "CURATOR_ACTOR reaches the server" logged 'bot .*named'
cd src; script "$(shell_step "curator learn below")"; ask; cd ..
check "in its sandbox, a sub-folder gets no store of its own" test ! -e src/.curator
. /opt/harness/harvest.sh
# No setting takes this one tool away, so the read-only sandbox has to stop it.
patch='*** Begin Patch\\n*** Add File: /home/dev/app/patched\\n+x\\n*** End Patch'
script "{\"js\": \"text(await tools.apply_patch('$patch'))\", \"bare\": true}"; harvest
check "harvest: its patch tool is refused" sent "Script failed"
check "harvest: and writes nothing" is_clean
. /opt/harness/audit.sh
guard_checks
common_checks
finish codex exec
