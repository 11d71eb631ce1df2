"""Asks the chat model which candidate, if any, is the detail that a request needs. It picks; it never writes one."""

import re
from collections.abc import Sequence

from talk.assistant.chat.protocol import Chat
from talk.cancel import Cancel


def has_detail(chat: Chat, text: str, detail: str, candidates: Sequence[str], cancel: Cancel) -> bool | None:
    """None if the model's answer is not one of the choices."""
    choices = "".join(f"{number}. {candidate}\n" for number, candidate in enumerate(candidates, 1))
    question = (
        f'A person has so far said: "{text}"\nWhich of these is the {detail} that their request needs?\n'
        f"{choices}0. None of them\nAnswer with the number alone."
    )
    answer = ""
    for chunk in chat.reply([{"role": "user", "content": question}], cancel):
        answer += chunk
        if number := re.search(r"\d", answer):
            return int(number[0]) > 0 if int(number[0]) <= len(candidates) else None
        if len(answer) > 40:
            break
    return None
