"""Writing transcripts as the agents do."""

import itertools
import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

EXAMPLES = Path(__file__).parent / "examples"
_TICKS = itertools.count()


def now(days_ago=0):
    moment = datetime.now(UTC) - timedelta(days=days_ago) + timedelta(milliseconds=next(_TICKS))
    return moment.isoformat()


def typed(text, **marks):
    return [{"type": "user", "message": {"role": "user", "content": text}, **marks}]


def said(text):
    return [{"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}]


def tool(name, given, output="", is_error=False, **marks):
    call = f"toolu_{uuid.uuid4().hex}"
    use = {"type": "tool_use", "id": call, "name": name, "input": given}
    result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": is_error}
    return [
        {"type": "assistant", "message": {"content": [use]}, **marks},
        {"type": "user", "message": {"content": [result]}, **marks},
    ]


def ran(command, output="ok", **marks):
    return tool("Bash", {"command": command}, output, **marks)


def failed(command, output, status=1, **marks):
    return tool("Bash", {"command": command}, f"Exit code {status}\n{output}", True, **marks)


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


class Claude:
    def __init__(self, home, root):
        self.home, self.root = home, root

    def conversation(self, *parts, cwd=None, days_ago=0):
        cwd = cwd or self.root
        path = (
            self.home
            / "projects"
            / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
            / f"{uuid.uuid4()}.jsonl"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(as_lines([{"type": "mode"}]))
        self.go_on(path, *parts, cwd=cwd, days_ago=days_ago)
        return path

    def go_on(self, path, *parts, cwd=None, days_ago=0):
        common = {"sessionId": path.stem, "cwd": str(cwd or self.root)}
        rows = [row for part in parts for row in part]
        stamped = (
            {**common, "uuid": uuid.uuid4().hex, "timestamp": now(days_ago), **row} for row in rows
        )
        with path.open("a") as stream:
            stream.write(as_lines(stamped))

    def twice(self, steps):
        """`steps` makes the parts anew, as no two conversations share ids."""
        for _ in range(2):
            self.conversation(*steps())


def proposed(repo, *arguments):
    return repo.texts("harvest", "--dry-run", *arguments)
