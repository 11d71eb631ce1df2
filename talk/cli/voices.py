import re
from copy import replace

import click

from talk.cli import output
from talk.cli.options import with_settings
from talk.errors import TalkError
from talk.settings import Settings
from talk.settings.spec import NAME_OR_PATH
from talk.tts.voices import KOKORO_VOICE, PIPER_VOICE

SAMPLES = {
    "en": "Hello. This is how I sound when the tests have passed.",
    "es": "Hola. Así es como sueno cuando las pruebas han pasado.",
    "fr": "Bonjour. Voici ma voix quand les tests sont réussis.",
    "de": "Hallo. So klinge ich, wenn die Tests bestanden sind.",
    "it": "Ciao. Questa è la mia voce quando i test sono passati.",
    "pt": "Olá. Esta é a minha voz quando os testes passam.",
}
COUNTING = "1, 2, 3, 4, 5."  # which any voice reads in its own language


@click.command()
@click.option("--try", "tried", type=NAME_OR_PATH, help="Play a sentence in this voice, by whichever engine has it.")
@output.json_option
@with_settings("tts lang speed speaker_device")
def voices(settings: Settings, tried: str | None, as_json: bool) -> None:
    """List every engine's voices, with tone and language. --tts and --lang narrow the list."""
    from talk.text.languages import language_code, listed_languages
    from talk.tts.registry import VOICE_ENGINES, chosen_voices

    chosen = [each.name.removesuffix("-server") for each in chosen_voices(settings)]
    is_narrowed = click.get_current_context().params["tts"] is not None
    engines = chosen if is_narrowed else [name for name in VOICE_ENGINES if not name.endswith("-server")]
    listed = [(name, voice) for name in engines for voice in VOICE_ENGINES[name].engine().voices]
    if tried:
        having = {name: voice for name, voice in reversed(listed) if voice.name.lower() == tried.lower()}
        # Where several have the name: the one in use, or else the one that needs no setting up first.
        engine = next((name for name in (*chosen, "xai", *engines) if name in having), None)
        name, _, language = having[engine] if engine else (tried, "", "many")
        if not engine and (PIPER_VOICE.fullmatch(name) or KOKORO_VOICE.fullmatch(name)):
            engine, language = "local", name if re.match(r"[a-z]{2}_[A-Z]{2}-", name) else language
        language = language_code(settings.lang if language == "many" or " " in language else language)
        _try(replace(settings, tts=(engine or chosen[0],), voice=name), language)
        return
    wanted = {*listed_languages(settings.languages)}
    rows = [
        {"engine": name, **voice._asdict()}
        for name, voice in listed
        if not wanted or {"many", *wanted} & {*map(language_code, voice.language.split())}
    ]
    if as_json:
        output.print_json(outcome="ok", text="", voices=rows)
    else:
        output.table(("Engine", "Voice", "Tone", "Language"), [tuple(row.values()) for row in rows])


def _try(settings: Settings, language: str) -> None:
    from talk.cli.conversation import converse

    if settings.silent:
        raise TalkError("the speaker is turned off in the settings", "Unset TALK_SILENT.")
    sample = replace(settings, lang=language, languages=(language,), bus_log=False, audio_archive=False)
    converse(sample, SAMPLES.get(language, COUNTING), listens=False)
