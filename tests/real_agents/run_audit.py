"""run_audit.py AGENT SECONDS: have the agent audit NOTES.md, and print what became of its reply."""

import sys
from pathlib import Path

from curator_tui.audit.programs import AgentTask, run_agent
from curator_tui.audit.reply import check_reply
from curator_tui.audit.request import audit_requests
from curator_tui.store.workspace import Workspace

workspace = Workspace(Path.cwd())
(request,) = audit_requests(workspace, "NOTES.md")
task = AgentTask(request.text("run"), workspace.root)
reply = run_agent(sys.argv[1], task, float(sys.argv[2]), on_step=lambda step: print("step:", step))
checked = check_reply(workspace, reply, request.label)
for finding in checked.located:
    print("located:", finding.at)
for finding in checked.dropped:
    print("dropped:", finding.at, finding.reason)
