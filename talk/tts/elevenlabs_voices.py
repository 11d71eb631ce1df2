"""The voices of an ElevenLabs account. No voice belongs to every account, so names and the default come from here."""

import re
from typing import Any, NamedTuple

from talk.errors import TalkError
from talk.net.faults import Fault
from talk.net.http import HttpClient

VOICE_ID = re.compile(r"[A-Za-z0-9]{20}")
DEFAULT = "default"
PAGE_SIZE = 100  # the most that it allows
MOST_PAGES = 20
TONE_LABELS = ("descriptive", "gender", "accent")


class AccountVoice(NamedTuple):
    id: str
    title: str  # often the name and then the tone: "Talia - Warm, Soft"
    labels: dict[str, str]
    is_from_library: bool  # which only a paid plan may use through the API

    @property
    def name(self) -> str:
        return self.title.partition(" - ")[0].strip()

    @property
    def tone(self) -> str:
        labelled = ", ".join(self.labels[label] for label in TONE_LABELS if self.labels.get(label))
        return self.title.partition(" - ")[2].lower() or labelled


async def fetch_voices(client: HttpClient) -> list[AccountVoice]:
    """Returns the account's voices, oldest first, so that adding one does not change the default."""
    path = f"{client.provider.url.path.removesuffix('/v1')}/v2/voices"
    query = {"page_size": PAGE_SIZE, "sort": "created_at_unix", "sort_direction": "asc"}
    voices: list[AccountVoice] = []
    for _ in range(MOST_PAGES):
        try:
            page = await client.json(path, query=query, method="GET")
        except Fault as fault:
            if "voices_read" not in fault.message:
                raise
            remedy = "Give the key that permission, or set ELEVENLABS_VOICE_ID to a voice's id."
            raise TalkError("ELEVENLABS_API_KEY may not read the account's voices", remedy) from None
        voices += map(_read_voice, page["voices"])
        if not page.get("has_more"):
            break
        query["next_page_token"] = page["next_page_token"]
    return voices


def _read_voice(fields: dict[str, Any]) -> AccountVoice:
    is_from_library = not fields.get("is_owner") and fields.get("category") != "premade"
    title = fields.get("name") or fields["voice_id"]
    return AccountVoice(fields["voice_id"], title, fields.get("labels") or {}, is_from_library)


def choose_voice(voices: list[AccountVoice], wanted: str) -> AccountVoice:
    """Returns the voice of that name, or with no name the first. One that any plan may use is preferred."""
    if wanted.lower() in ("", DEFAULT):
        matching = voices
    else:
        matching = [voice for voice in voices if wanted.lower() in (voice.name.lower(), voice.title.lower())]
    if matching:
        return min(matching, key=lambda voice: voice.is_from_library)
    if not voices:
        remedy = "Add one under My Voices at elevenlabs.io; its default voices expired at the end of 2026."
        raise TalkError("the ElevenLabs account has no voices", remedy)
    raise TalkError(f"the ElevenLabs account has no voice `{wanted}`", "See `talk voices --tts elevenlabs`.")
