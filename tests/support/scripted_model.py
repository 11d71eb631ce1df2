"""A model server whose every answer is given by the test, in the four streaming formats that the hosts use."""

import json
import queue
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

_ids = count(1)


class Call(NamedTuple):
    tool: str
    arguments: dict
    namespace: str | None = None  # in which Codex offers an MCP server's tools


class Script(NamedTuple):
    """JavaScript that calls the tools, as a model writes in Codex's code mode."""

    code: str


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for each in value for text in strings(each)]
    return [value] if isinstance(value, str) else []


class Request(NamedTuple):
    body: dict

    @property
    def text(self):
        return "\n".join(strings(self.body))

    @property
    def news(self):
        """All that the host has added since the model last answered."""
        items = self.body.get("messages") or self.body.get("contents") or self.body["input"]
        kinds = ("assistant", "model", "function_call", "custom_tool_call")
        ours = [n for n, item in enumerate(items) if item.get("role", item.get("type")) in kinds]
        return "\n".join(strings(items[max(ours, default=-1) + 1 :]))


def calls_in(answer):
    """A list of calls is a batch, which the model issues in one answer. A number in it is a pause, in seconds."""
    return answer if isinstance(answer, list) else [answer]


def messages(answer, id):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{id}", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    events = [{"type": "message_start", "message": message}]
    blocks = count()
    for part in calls_in(answer):
        if isinstance(part, float):
            events.append(part)
            continue
        n = next(blocks)
        if isinstance(part, Call):
            block = {"type": "tool_use", "id": f"{id}_{n}", "name": part.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": part}
        events.append({"type": "content_block_start", "index": n, "content_block": block})
        events.append({"type": "content_block_delta", "index": n, "delta": delta})
        events.append({"type": "content_block_stop", "index": n})
    reason = "end_turn" if isinstance(answer, str) else "tool_use"
    events.append({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage})
    return [*events, {"type": "message_stop"}]


def responses(answer, id):
    events = [{"type": "response.created", "response": {"id": id}}]
    for n, part in enumerate(calls_in(answer)):
        if isinstance(part, float):
            events.append(part)
            continue
        if isinstance(part, Script):
            item = {"type": "custom_tool_call", "call_id": f"{id}_{n}", "name": "exec", "input": part.code}
        elif isinstance(part, Call):
            arguments = json.dumps(part.arguments)
            item = {"type": "function_call", "call_id": f"{id}_{n}", "name": part.tool, "arguments": arguments}
            item["namespace"] = part.namespace
        else:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": part}]}
        events.append({"type": "response.output_item.done", "item": item})
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [*events, {"type": "response.completed", "response": {"id": id, "usage": usage}}]


def completions(answer, id):
    def chunk(delta, **fields):
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, **fields}
        return {"id": id, "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}

    events = []
    indices = count()
    for part in calls_in(answer):
        if isinstance(part, Call):
            n = next(indices)
            function = {"name": part.tool, "arguments": json.dumps(part.arguments)}
            call = {"index": n, "id": f"{id}_{n}", "type": "function", "function": function}
            events.append(chunk({"tool_calls": [call]}))
        else:
            events.append(part if isinstance(part, float) else chunk({"content": part}))
    return [*events, chunk({}, finish_reason="stop" if isinstance(answer, str) else "tool_calls"), "[DONE]"]


def gemini_contents(answer, id):
    def chunk(part):
        content = (
            {"functionCall": {"name": part.tool, "args": part.arguments}} if isinstance(part, Call) else {"text": part}
        )
        return {"candidates": [{"content": {"role": "model", "parts": [content]}}]}

    events = [part if isinstance(part, float) else chunk(part) for part in calls_in(answer)]
    events[-1]["candidates"][0]["finishReason"] = "STOP"
    return events


FORMATS = {
    "/v1/messages": messages,
    "/v1/responses": responses,
    "/v1/chat/completions": completions,
    "/v1beta/models/m:streamGenerateContent": gemini_contents,
}


class ScriptedModel(ThreadingHTTPServer):
    """A request that offers tools goes into `requests`, and waits for the next of `answers`: a `Call`, or text."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.answers = queue.Queue(), queue.Queue()
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events = FORMATS.get(self.path.partition("?")[0])
        if events is None:
            self.send_error(404)
            return
        answer = "A title"  # hosts ask for titles and summaries on the side
        if body.get("tools"):
            self.server.requests.put(Request(body))
            answer = self.server.answers.get()
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events(answer, f"call{next(_ids)}"):
                if isinstance(event, float):
                    time.sleep(event)
                    continue
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
