"""What is said for a reply, at each stage before the sound. None of it needs a model."""

from functools import cache

from piper_tts import PhonemeType, PiperConfig, PiperVoice
from piper_tts.phoneme_ids import DEFAULT_PHONEME_ID_MAP

from talk.text.readable import for_espeak
from talk.text.sentences import split
from talk.tts.piper.phonemes import phonemes_of
from talk.tts.plan import SynthesisPlan


def planned(text, language="en"):
    """The reply's chunks that have something to say."""
    chunks = split(text)
    plan = SynthesisPlan(chunks, language, (language,))
    return [plan[index] for index in range(len(chunks)) if plan[index].text]


def said(text, language="en"):
    """The words that any voice engine is given."""
    return " ".join(chunk.text for chunk in planned(text, language))


def read(text):
    """The words that eSpeak is given, for a local English voice."""
    return " ".join(for_espeak(chunk.text, "en") for chunk in planned(text))


@cache
def voice_without_model(language="en", alphabet=""):
    """A Piper voice that only makes phonemes: eSpeak's, or with an `alphabet` the letters themselves."""
    known = {letter: [index] for index, letter in enumerate(alphabet)} or DEFAULT_PHONEME_ID_MAP
    kind = PhonemeType.TEXT if alphabet else PhonemeType.ESPEAK
    config = PiperConfig(len(known), 1, 22050, espeak_voice=language, phoneme_id_map=known, phoneme_type=kind)
    return PiperVoice(None, config)


def sounds(text):
    """An English voice's phonemes for the reply, without stress or pauses."""
    phonemes = [each for chunk in planned(text) for each in phonemes_of(chunk.text, voice_without_model())]
    return "".join(each for each in phonemes if each.isalpha() and each not in "ˈˌʲ")
