// Written by `curator connect opencode`. It passes opencode's events to `curator hook`.
import { execFile } from "node:child_process"

export const Curator = async ({ directory }) => {
  const ask = (name, session, fields) =>
    new Promise((resolve) => {
      const child = execFile("curator", ["hook", "--agent", "opencode"], { timeout: 30000 }, (_, out) => {
        try {
          resolve(JSON.parse(out).hookSpecificOutput.additionalContext)
        } catch {
          resolve("")
        }
      })
      child.stdin?.on("error", () => {})
      child.stdin?.end(JSON.stringify({ hook_event_name: name, session_id: session, cwd: directory, ...fields }))
    }).catch(() => "") // Curator is not installed.

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.find((part) => part.type === "text" && !part.synthetic)
      const text = typed && (await ask("UserPromptSubmit", sessionID, { prompt: typed.text }))
      if (text) parts.push({ ...typed, id: `${typed.id}c`, text, synthetic: true })
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!["read", "edit", "write", "apply_patch", "bash"].includes(tool)) return
      const response = { output: result.output, exit_code: result.metadata?.exit }
      const text = await ask("PostToolUse", sessionID, { tool_name: tool, tool_input: args, tool_response: response })
      if (text) result.output += `\n\n${text}`
    },
    event: async ({ event }) => {
      if (event.type === "session.compacted") await ask("PreCompact", event.properties.sessionID)
    },
  }
}
