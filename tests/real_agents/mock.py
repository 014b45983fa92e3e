"""A scripted model on loopback: Anthropic Messages, OpenAI Responses and Chat, and Gemini.

Each request is saved as ~/requests/NNN.json. One that offers tools takes the next line of
~/script: {"say": TEXT}, {"call": TOOL, "args": {...}} or, for Codex's code mode, {"js": SOURCE}.
A step may also have "sleep", in seconds, and "bare", if it is for a request without tools.
Any other request is answered with "Done."
"""

import itertools
import json
import re
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HOME, COUNT = Path.home(), itertools.count(1)


def next_step(body):
    tools = body.get("tools") or any(item.get("tools") for item in body.get("input", []))
    # Codex offers tools even when it asks for a title.
    tools = tools and "format" not in body.get("text", {})
    script = HOME / "script"
    lines = script.read_text().strip().splitlines() if script.exists() else []
    if not lines or not (tools or json.loads(lines[0]).get("bare")):
        return {"say": "Done."}
    script.write_text("\n".join(lines[1:]))
    return json.loads(lines[0])


def anthropic(step, n, body):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.get("say")}
    if "call" in step:
        block = {"type": "tool_use", "id": f"toolu_{n}", "name": step["call"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["args"])}
    usage = {"input_tokens": 100, "output_tokens": 5}
    message = {
        "id": f"msg_{n}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [],
        "usage": usage,
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if "call" in step else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def responses(step, n, body):
    item = {
        "type": "message",
        "id": f"msg_{n}",
        "role": "assistant",
        "content": [{"type": "output_text", "text": step.get("say")}],
    }
    if "call" in step:
        item = {
            "type": "function_call",
            "call_id": f"call_{n}",
            "name": step["call"],
            "namespace": step.get("space"),
            "arguments": json.dumps(step["args"]),
        }
    if "js" in step:
        item = {
            "type": "custom_tool_call",
            "call_id": f"call_{n}",
            "name": "exec",
            "input": step["js"],
        }
    usage = {"input_tokens": 100, "output_tokens": 5, "total_tokens": 105}
    return [
        {"type": "response.created", "response": {"id": f"r{n}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"r{n}", "usage": usage}},
    ]


def chat(step, n, body):
    call = {
        "index": 0,
        "id": f"call_{n}",
        "type": "function",
        "function": {"name": step.get("call"), "arguments": json.dumps(step.get("args"))},
    }
    delta, end = (
        ({"tool_calls": [call]}, "tool_calls")
        if "call" in step
        else ({"content": step["say"]}, "stop")
    )
    return [
        {
            "id": f"c{n}",
            "object": "chat.completion.chunk",
            "model": body["model"],
            "choices": [{"index": 0, "delta": d, "finish_reason": f}],
        }
        for d, f in (({"role": "assistant", **delta}, None), ({}, end))
    ]


def gemini(step, n, body):
    part = (
        {"functionCall": {"name": step["call"], "args": step["args"]}}
        if "call" in step
        else {"text": step["say"]}
    )
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 5, "totalTokenCount": 105}
    return [
        {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": usage,
        }
    ]


APIS = {"/messages": anthropic, "/responses": responses, "/chat": chat}


def streamed(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class Handler(BaseHTTPRequestHandler):
    def reply(self, text, kind="application/json", status=200):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.reply("{}", status=404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if re.search("(?i)count_?tokens", self.path):
            self.reply('{"input_tokens": 100, "totalTokens": 100}')
            return
        number = next(COUNT)
        saved = json.dumps({"path": self.path, **body}, indent=1, ensure_ascii=False)
        (HOME / f"requests/{number:03}.json").write_text(saved)
        step = next_step(body)
        time.sleep(step.get("sleep", 0))
        api = next((api for part, api in APIS.items() if part in self.path), gemini)
        events = api(step, f"{int(time.time())}{number}", body)
        if ":generateContent" in self.path:
            self.reply(json.dumps(events[0]))
        else:
            end = "data: [DONE]\n\n" if api is chat else ""
            self.reply("".join(map(streamed, events)) + end, "text/event-stream")


(HOME / "requests").mkdir(exist_ok=True)
ThreadingHTTPServer(("127.0.0.1", 8099), Handler).serve_forever()
