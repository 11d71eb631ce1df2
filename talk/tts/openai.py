"""Synthesis by any server that follows OpenAI's speech route, as its preset describes it."""

import asyncio
import math
from contextlib import aclosing
from dataclasses import replace
from subprocess import DEVNULL
from urllib.parse import urlsplit

from talk.errors import TalkError
from talk.net.http import HttpClient
from talk.net.provider import Provider, Unreachable
from talk.settings import Settings
from talk.text.languages import language_code
from talk.tts.openai_presets import PRESETS, QWEN_PORTS
from talk.tts.remote import HttpSynthesizer, Sound
from talk.tts.synthesizer import Delivery
from talk.tts.voices import VoiceInfo

ROUTE = "/audio/speech"
START_POLL_S = 0.25


class SpeechServer(HttpSynthesizer):
    def __init__(self, settings: Settings) -> None:
        self._preset = preset = PRESETS[settings.tts]
        key, key_name = (_openai_key(settings), "OPENAI_TTS_KEY") if settings.tts == "openai" else ("", "")
        qwen = f"http://127.0.0.1:{QWEN_PORTS[settings.qwen_tts_quality]}" if settings.tts == "qwen" else ""
        provider = Provider(settings, preset.title, preset.url_setting, key, key_name, default_url=qwen)
        base = provider.url.path.removesuffix(ROUTE)
        self._root = base.removesuffix("/v1")
        self._route = f"{base if key_name and base else f'{self._root}/v1'}{ROUTE}"
        self.rate, self.ahead = preset.rate, preset.ahead
        super().__init__(settings, HttpClient(provider, self._root + preset.probe), preset.speeds)

    @staticmethod
    def voices(engine: str) -> list[VoiceInfo]:
        return PRESETS[engine].voices

    async def _speak(self, text: str, how: Delivery) -> Sound:
        settings, words = self._settings, text.split()
        how = replace(how, language=how.language or language_code(settings.lang))
        if settings.tts == "inflect" and how.language != "en":
            raise TalkError("Inflect Nano speaks only English", "List another engine after it in TTS_ENGINE.")
        # Qwen under MLX drops the end of a long text.
        count = math.ceil(len(words) / settings.qwen3_mlx_chunk_words) if settings.tts == "qwen3-mlx" else 1
        for n in range(count):
            part = " ".join(words[n * len(words) // count : (n + 1) * len(words) // count])
            async with aclosing(super()._speak(part, how)) as sound:
                async for speech in sound:
                    yield speech

    async def _attempt(self, text: str, how: Delivery) -> Sound:
        settings = self._settings
        if settings.tts == "qwen" and settings.qwen_tts_quality == "lazy" and settings.qwen_tts_starter:
            await self._start(settings.qwen_tts_starter)
        fields = self._preset.fields(settings, text, how) | {"speed": self._asked_speed != 1 and self._asked_speed}
        request = {name: value for name, value in fields.items() if value}
        async with aclosing(self._audio(self._route, json=request)) as sound:
            async for speech in sound:
                yield speech

    async def _start(self, program: str) -> None:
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


def _openai_key(settings: Settings) -> str:
    """Many programs set OPENAI_API_KEY, and a key that OpenAI issued is not for whichever server is named here."""
    shared = settings.openai_api_key
    try:
        is_openai = urlsplit(settings.openai_tts_url).hostname == "api.openai.com"
    except ValueError:
        is_openai = False
    return settings.openai_tts_key or (shared if is_openai or not shared.startswith("sk-") else "")
