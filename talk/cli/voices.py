"""`talk voices` lists every engine's voices, and plays a sample of one."""

import re
from copy import replace
from typing import NamedTuple

import click

from talk.cli import output
from talk.cli.options import with_settings
from talk.errors import TalkError
from talk.hosts.detection import find_caller
from talk.notices import notice
from talk.settings import Settings
from talk.settings.spec import NAME_OR_PATH
from talk.tts.voices import KOKORO_VOICE, PIPER_VOICE, VoiceInfo

SAMPLES = {
    "en": "Hello. This is how I sound when the tests have passed.",
    "es": "Hola. Así es como sueno cuando las pruebas han pasado.",
    "fr": "Bonjour. Voici ma voix quand les tests sont réussis.",
    "de": "Hallo. So klinge ich, wenn die Tests bestanden sind.",
    "it": "Ciao. Questa è la mia voce quando i test sono passati.",
    "pt": "Olá. Esta é a minha voz quando os testes passam.",
}
COUNTING = "1, 2, 3, 4, 5."  # which any voice reads in its own language
MULTILINGUAL = "many"  # what a voice has for its language if it speaks any


class ListedVoice(NamedTuple):
    """A voice, and the engine that has it."""

    engine: str
    voice: VoiceInfo


@click.command()
@click.option("--try", "tried", type=NAME_OR_PATH, help="Play a sentence in this voice, by whichever engine has it.")
@output.json_option
@with_settings("tts lang speed speaker_device")
def voices(settings: Settings, tried: str | None, as_json: bool) -> None:
    """List every engine's voices, with tone and language. --tts and --lang narrow the list."""
    from talk.tts.registry import VOICE_ENGINES, chosen_voices

    engines_in_use = [choice.name.removesuffix("-server") for choice in chosen_voices(settings)]
    is_narrowed = click.get_current_context().params["tts"] is not None
    engines = engines_in_use if is_narrowed else [name for name in VOICE_ENGINES if not name.endswith("-server")]
    listed = [ListedVoice(name, voice) for name in engines for voice in VOICE_ENGINES[name].engine().voices]
    if tried:
        # Where several engines have the name: the one in use, or else the one that needs no setting up first.
        preferred = [*engines_in_use, "xai", *engines]
        found = _find_listed(tried, listed, preferred) or _guess_unlisted(tried, engines_in_use[0])
        _play_sample(found, settings)
    else:
        listed += _account_voices(settings, must_answer=is_narrowed)
        listed.sort(key=lambda each: engines.index(each.engine))
        _print_voices(_in_wanted_languages(listed, settings), as_json)


def _account_voices(settings: Settings, must_answer: bool) -> list[ListedVoice]:
    """Returns the voices in the user's accounts. Only a provider that the user has chosen is asked."""
    from talk.tts.registry import chosen_voices

    listed = []
    for choice in chosen_voices(settings):
        engine = choice.entry.engine()
        if not engine.account_voices:
            continue
        try:
            listed += [ListedVoice(choice.name, voice) for voice in engine.account_voices(choice.settings)]
        except TalkError as error:
            if must_answer:
                raise
            notice(f"the account's voices are left out: {error}")
    return listed


def _find_listed(name: str, listed: list[ListedVoice], preferred_engines: list[str]) -> ListedVoice | None:
    """Returns the voice of that name, in any case, from the first engine that has it."""
    matches = [each for each in listed if each.voice.name.lower() == name.lower()]
    return min(matches, key=lambda each: preferred_engines.index(each.engine), default=None)


def _guess_unlisted(name: str, engine_in_use: str) -> ListedVoice:
    """Takes a name in Piper's or Kokoro's form for a local voice, and any other for one of the engine in use."""
    if not (PIPER_VOICE.fullmatch(name) or KOKORO_VOICE.fullmatch(name)):
        return ListedVoice(engine_in_use, VoiceInfo(name, "", MULTILINGUAL))
    starts_with_locale = re.match(r"[a-z]{2}_[A-Z]{2}-", name)
    language = name if starts_with_locale else MULTILINGUAL
    return ListedVoice("local", VoiceInfo(name, "", language))


def _in_wanted_languages(listed: list[ListedVoice], settings: Settings) -> list[ListedVoice]:
    """Returns the voices that speak a language that the settings name, or all of them if they name none."""
    from talk.text.languages import language_code, listed_languages

    wanted = set(listed_languages(settings.languages))
    if not wanted:
        return listed
    wanted.add(MULTILINGUAL)
    return [each for each in listed if wanted.intersection(map(language_code, each.voice.language.split()))]


def _print_voices(listed: list[ListedVoice], as_json: bool) -> None:
    if as_json:
        described = [{"engine": engine, **voice._asdict()} for engine, voice in listed]
        output.print_json(outcome="ok", text="", voices=described)
    else:
        output.table(("Engine", "Voice", "Tone", "Language"), [(engine, *voice) for engine, voice in listed])


def _play_sample(found: ListedVoice, settings: Settings) -> None:
    """Says a sentence in the voice, and keeps it off the bus and out of the archive."""
    from talk.cli.conversation import converse
    from talk.text.languages import language_code

    if settings.silent:
        raise TalkError("the speaker is turned off in the settings", "Unset TALK_SILENT.")
    engine, voice = found
    speaks_several = voice.language == MULTILINGUAL or " " in voice.language
    language = language_code(settings.lang if speaks_several else voice.language)
    for_sample = replace(
        settings,
        tts=(engine,),
        voice=voice.name,
        lang=language,
        languages=(language,),
        bus_log=False,
        audio_archive=False,
    )
    converse(for_sample, find_caller(), SAMPLES.get(language, COUNTING), listens=False)
