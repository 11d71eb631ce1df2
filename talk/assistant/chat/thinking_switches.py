"""The fields of a request that ask a model not to think first, as a listener would have to wait for that."""

import re
from copy import replace
from dataclasses import dataclass
from typing import Any

EFFORT = "reasoning_effort"  # for OpenAI, Gemini, xAI and Ollama
TEMPLATE = "chat_template_kwargs"  # for llama.cpp and vLLM
LEAST_EFFORTS = ("none", "minimal", "low")


@dataclass(frozen=True)
class ThinkingSwitches:
    """Servers differ in which they take, so each is sent until it is refused."""

    fields: dict[str, Any]
    is_accepted: bool = False

    @staticmethod
    def for_server(is_local: bool) -> ThinkingSwitches:
        fields: dict[str, Any] = {EFFORT: LEAST_EFFORTS[0]}
        if is_local:
            fields[TEMPLATE] = {"enable_thinking": False}
        return ThinkingSwitches(fields)

    @property
    def are_untried(self) -> bool:
        return bool(self.fields) and not self.is_accepted

    def accepted(self) -> ThinkingSwitches:
        return replace(self, is_accepted=True)

    def without_named(self, refusal: str) -> ThinkingSwitches | None:
        """Returns the switches to try after that refusal, or None if it is about none of them."""
        if TEMPLATE in self.fields and TEMPLATE in refusal:
            return self._without(TEMPLATE)
        if EFFORT not in self.fields or not re.search("reasoning|thinking", refusal, re.IGNORECASE):
            return None
        # A model that must think may list the efforts that it takes.
        higher_efforts = LEAST_EFFORTS[LEAST_EFFORTS.index(self.fields[EFFORT]) + 1 :]
        for effort in higher_efforts:
            if re.search(rf"\b{effort}\b", refusal):
                return ThinkingSwitches(self.fields | {EFFORT: effort})
        return self._without(EFFORT)

    def _without(self, name: str) -> ThinkingSwitches:
        return ThinkingSwitches({field: value for field, value in self.fields.items() if field != name})
