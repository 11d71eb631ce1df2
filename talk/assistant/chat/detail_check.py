"""Asks the chat model which candidate, if any, is the detail that a request needs. It picks; it never writes one."""

import re
from collections.abc import Sequence

from talk.assistant.chat.protocol import Chat
from talk.cancel import Cancel

MOST_ANSWER_CHARACTERS = 40  # a model that has given no number by then is rambling


def has_detail(chat: Chat, text: str, detail: str, candidates: Sequence[str], cancel: Cancel) -> bool | None:
    """Returns whether the model picks one of the candidates, or None if its answer is not one of the choices."""
    choices = "".join(f"{number}. {candidate}\n" for number, candidate in enumerate(candidates, 1))
    question = (
        f'A person has so far said: "{text}"\nWhich of these is the {detail} that their request needs?\n'
        f"{choices}0. None of them\nAnswer with the number alone."
    )
    answer = ""
    for chunk in chat.reply([{"role": "user", "content": question}], cancel):
        answer += chunk
        if digit := re.search(r"\d", answer):
            choice = int(digit[0])
            if choice > len(candidates):
                return None
            return choice > 0
        if len(answer) > MOST_ANSWER_CHARACTERS:
            break
    return None
