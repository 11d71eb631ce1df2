"""Transcripts in the form that each host writes, with the fields that talk reads."""

import json
import time
from datetime import UTC, datetime
from itertools import count


class Transcript:
    def __init__(self, path, host="claude"):
        self.path = path
        self._host = host
        self._numbers = count(1)
        self._answer = 0
        path.parent.mkdir(parents=True, exist_ok=True)

    def ask(self, at=None):
        """The host asks the model, whose next calls are then of one answer."""
        self._answer = next(self._numbers)
        self.result(at)

    def result(self, at=None):
        if self._host == "claude":
            self._write(at, type="user", message={"role": "user"})
        else:
            self._write(at, type="response_item", payload={"type": "function_call_output"})

    def call(self, at=None):
        """Returns what a hook is told of the call."""
        call = f"call_{next(self._numbers)}"
        if self._host == "claude":
            self._write(at, type="assistant", message={"id": f"m{self._answer}", "content": [{"id": call}]})
        else:
            self._write(at, type="response_item", payload={"type": "function_call", "call_id": call})
        return {"tool_use_id": call, "transcript_path": str(self.path)}

    def _write(self, at, **fields):
        timestamp = datetime.fromtimestamp(at or time.time(), UTC).isoformat()
        with self.path.open("a") as file:
            print(json.dumps({"timestamp": timestamp, **fields}), file=file)
