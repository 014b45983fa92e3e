"""The part of MCP that a server of tools needs: JSON-RPC, one message on each line.

The official SDK takes longer to import than agents wait for a server, so it is not used here.
The tests use it as the client.
"""

import json
from collections import deque
from collections.abc import Iterator
from typing import IO, Any, NamedTuple, Protocol

from curator_tui import __version__
from curator_tui.errors import CuratorError
from curator_tui.model.strings import from_json

Json = dict[str, Any]
"""A message, or a part of one, as a client sent it."""

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSIONS = ("2026-07-28",)
"""These have no `initialize`: each request says who sends it."""

_META = "io.modelcontextprotocol/"
_SERVER = {"name": "curator", "version": __version__}
_PARSE_ERROR, _INVALID_REQUEST, _NO_METHOD, _INVALID_PARAMS = -32700, -32600, -32601, -32602
_INTERNAL_ERROR, _UNSUPPORTED_VERSION = -32603, -32022
_ROOTS = "curator-roots"


class Client(NamedTuple):
    """The agent that calls a tool."""

    name: str | None
    roots: list[str]
    """The URIs of the folders that it works in, if the tools asked for them."""


class Tools(Protocol):
    """What the protocol needs from the server's tools."""

    instructions: str
    needs_roots: bool

    def describe(self) -> list[Json]: ...

    def why_unknown(self, name: str) -> str | None: ...

    def call(self, name: str, arguments: object, client: Client) -> Json: ...


class _RequestError(Exception):
    """A JSON-RPC error, to send as the reply."""

    def __init__(self, code: int, message: str, data: object = None) -> None:
        self.error = {"code": code, "message": message} | ({} if data is None else {"data": data})


class ClientConnection:
    """The exchange with one client, over a pair of byte streams."""

    def __init__(self, tools: Tools, reading: IO[bytes], writing: IO[bytes]) -> None:
        self._tools, self._writing = tools, writing
        self._incoming = self._read(reading)
        self._waiting: deque[object] = deque()
        self._handshake: Json = {}

    def run(self) -> None:
        """Answer requests, one at a time, until the client closes the stream."""
        for first in self._incoming:
            self._waiting.append(first)
            while self._waiting:
                message = self._waiting.popleft()
                if isinstance(message, list) and message:
                    self._send([reply for one in message if (reply := self._reply(one))])
                else:
                    self._send(self._reply(message))

    def _read(self, reading: IO[bytes]) -> Iterator[object]:
        for line in reading:
            if text := line.decode("utf-8-sig", errors="replace").strip():
                try:
                    yield from_json(text)
                except CuratorError as error:
                    self._send(_failure(_id_in(text), _RequestError(_PARSE_ERROR, str(error))))

    def _send(self, message: object) -> None:
        if message:
            self._writing.write(json.dumps(message).encode() + b"\n")
            self._writing.flush()

    def _reply(self, message: object) -> Json | None:
        if not isinstance(message, dict) or not message.keys() & {"method", "result", "error"}:
            problem = _RequestError(_INVALID_REQUEST, "A request is an object with a method.")
            return _failure(_object(message).get("id"), problem)
        if "id" not in message or "method" not in message:
            return None
        try:
            result = self._result(message["method"], _object(message.get("params")))
        except _RequestError as problem:
            return _failure(message["id"], problem)
        except Exception as error:
            # One call that goes wrong must not take the tools away for the whole conversation.
            return _failure(message["id"], _RequestError(_INTERNAL_ERROR, repr(error)))
        return {"jsonrpc": "2.0", "id": message["id"], "result": result}

    def _result(self, method: object, params: Json) -> Json:
        version = _object(params.get("_meta")).get(f"{_META}protocolVersion")
        if method == "initialize":
            self._handshake, wanted = params, params.get("protocolVersion")
            agreed = wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            return {"protocolVersion": agreed, "serverInfo": _SERVER, **self._offer()}
        if version not in (None, *HANDSHAKE_VERSIONS, *STATELESS_VERSIONS):
            versions = {"supported": STATELESS_VERSIONS, "requested": version}
            raise _RequestError(_UNSUPPORTED_VERSION, "Unsupported protocol version", versions)
        stateless = version in STATELESS_VERSIONS or method == "server/discover"
        uncached = {"cacheScope": "private", "ttlMs": 0} if stateless else {}
        result: Json
        if method == "server/discover":
            result = {"supportedVersions": STATELESS_VERSIONS, **self._offer(), **uncached}
        elif method == "tools/list":
            result = {"tools": self._tools.describe(), **uncached}
        elif method == "tools/call":
            result = self._call(params, stateless)
        elif method == "ping":
            result = {}
        else:
            raise _RequestError(_NO_METHOD, "Method not found", method)
        envelope = {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}
        return envelope | result if stateless else result

    def _offer(self) -> Json:
        capabilities = {"tools": {"listChanged": False}}
        return {"capabilities": capabilities, "instructions": self._tools.instructions}

    def _call(self, params: Json, stateless: bool) -> Json:
        if not isinstance(name := params.get("name"), str):
            raise _RequestError(_INVALID_PARAMS, "A call needs the name of a tool.")
        if cause := self._tools.why_unknown(name):
            raise _RequestError(_INVALID_PARAMS, cause)
        meta = _object(params.get("_meta"))
        info = _object(meta.get(f"{_META}clientInfo") or self._handshake.get("clientInfo"))
        offered = meta.get(f"{_META}clientCapabilities") or self._handshake.get("capabilities")
        listed: object = None
        if self._tools.needs_roots and "roots" in _object(offered):
            if not stateless:
                listed = self._ask_for_roots()
            elif "inputResponses" in params:
                listed = _object(params["inputResponses"]).get(_ROOTS)
            else:
                wanted = {_ROOTS: {"method": "roots/list"}}
                return {"resultType": "input_required", "inputRequests": wanted}
        roots = [str(_object(root).get("uri")) for root in _object(listed).get("roots") or ()]
        client = Client(str(info["name"]) if info.get("name") else None, roots)
        return self._tools.call(name, params.get("arguments"), client)

    def _ask_for_roots(self) -> object:
        self._send({"jsonrpc": "2.0", "id": _ROOTS, "method": "roots/list"})
        for message in self._incoming:
            if isinstance(message, dict) and message.get("id") == _ROOTS:
                return message.get("result")
            self._waiting.append(message)
        return None


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _id_in(text: str) -> object:
    """The id of a request that `from_json` refused, so that the error reaches its sender."""
    try:
        return _object(json.loads(text)).get("id")
    except (ValueError, RecursionError):
        return None


def _failure(request_id: object, problem: _RequestError) -> Json:
    # MCP allows no null id, so one that could not be read is left out.
    known = {"id": request_id} if type(request_id) in (str, int) else {}
    return {"jsonrpc": "2.0", **known, "error": problem.error}
