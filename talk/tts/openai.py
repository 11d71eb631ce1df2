"""Synthesis by any server that follows OpenAI's speech route, as its preset describes it."""

import asyncio
import math
from contextlib import aclosing
from copy import replace
from subprocess import DEVNULL

from talk.errors import TalkError
from talk.net.http import HttpClient
from talk.net.provider import Provider, Unreachable
from talk.settings.providers import SpeechServerSettings
from talk.text.languages import language_code, language_name
from talk.text.speech_tags import style_instruction
from talk.tts.openai_presets import PRESETS, Preset
from talk.tts.remote import HttpSynthesizer, SpeechStream
from talk.tts.synthesizer import Delivery, VoiceEngine

ROUTE = "/audio/speech"
START_POLL_S = 0.25


class SpeechServer(HttpSynthesizer):
    """Speaks through one server's speech route. Its URL may name the server alone, its base or the whole route."""

    def __init__(self, settings: SpeechServerSettings, preset: Preset) -> None:
        self._settings = settings
        self._preset = preset
        self.rate = preset.rate
        url = preset.url(settings)
        provider = Provider(settings, preset.title, url, preset.url_name, preset.key(settings), preset.key_name)
        given_base = provider.url.path.removesuffix(ROUTE)
        self._root = given_base.removesuffix("/v1")
        # A hosted service may have any base. A server of one's own always has /v1.
        base = given_base if preset.key_name and given_base else f"{self._root}/v1"
        self._route = base + ROUTE
        client = HttpClient(provider, probe=self._root + preset.probe)
        super().__init__(settings, client, preset.speeds)

    def lookahead(self) -> int:
        return self._preset.lookahead

    async def _speak(self, text: str, how: Delivery) -> SpeechStream:
        preset = self._preset
        how = replace(how, language=how.language or language_code(self._settings.lang))
        if preset.only_language not in ("", how.language):
            cause = f"{preset.title} speaks only {language_name(preset.only_language).capitalize()}"
            raise TalkError(cause, "List another engine after it in TTS_ENGINE.")
        for part in _even_parts(text, preset.most_words(self._settings)):
            async with aclosing(super()._speak(part, how)) as speeches:
                async for speech in speeches:
                    yield speech

    async def _attempt(self, text: str, how: Delivery) -> SpeechStream:
        preset = self._preset
        if starter := preset.starter(self._settings):
            await self._ensure_running(starter)
        fields = {
            preset.text_field: text,
            **preset.fields,
            **preset.more_fields(self._settings, how.language, style_instruction(how.tags)),
        }
        if self._provider_speed != 1:
            fields["speed"] = self._provider_speed
        request = {name: value for name, value in fields.items() if value}
        async with aclosing(self._request_audio(self._route, json=request)) as speeches:
            async for speech in speeches:
                yield speech

    async def _ensure_running(self, program: str) -> None:
        """Runs the program that starts the server, unless that is up already, and waits until it answers."""
        if await self._answers():
            return
        try:
            starter = await asyncio.create_subprocess_exec(
                program, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
            )
        except OSError as error:
            raise TalkError(f"cannot run {program}: {error.strerror}", "Check QWEN_TTS_LAZY_ENSURE_SH.") from None
        while not await self._answers():
            if starter.returncode:
                raise TalkError(f"{program} did not start the server", "Run it yourself to see why.")
            await asyncio.sleep(START_POLL_S)

    async def _answers(self) -> bool:
        try:
            return await self._http.touch()
        except Unreachable:
            return False


def _even_parts(text: str, most_words: int | None) -> list[str]:
    """Cuts the text into the fewest parts that have at most so many words each, and makes them about equally long."""
    words = text.split()
    count = math.ceil(len(words) / most_words) if most_words else 1
    parts = []
    for index in range(count):
        start = index * len(words) // count
        end = (index + 1) * len(words) // count
        parts.append(" ".join(words[start:end]))
    return parts


def engine(preset_name: str) -> VoiceEngine[SpeechServerSettings]:
    """Returns the voice engine for the server that the preset describes."""
    preset = PRESETS[preset_name]
    return VoiceEngine(SpeechServerSettings, lambda settings, folders: SpeechServer(settings, preset), preset.voices)
