"""Lists the models that the settings call for."""

from talk.assistant.chat.factory import chat_models
from talk.models.store import Model
from talk.settings import Settings
from talk.stt import smart_turn, speaker
from talk.stt.factory import recognizer_models
from talk.stt.registry import chosen_recognizers
from talk.stt.second_pass.candidates import candidates, why_not
from talk.text.languages import language_code, listed_languages
from talk.tts.factory import voice_models
from talk.tts.registry import chosen_voices


def speech_models(settings: Settings) -> list[Model]:
    """Returns the models that `listen` and `speak` cannot do without."""
    voices = [choice for choice in chosen_voices(settings) if choice.entry.where == "in process"]
    other_languages = [each for each in listed_languages(settings.languages) if each != language_code(settings.lang)]
    voices += [choice.in_language(language) for choice in voices for language in other_languages]
    models = [model for choice in chosen_recognizers(settings) for model in recognizer_models(choice)]
    return models + [model for choice in voices for model in voice_models(choice)]


def models_by_role(settings: Settings) -> list[list[Model]]:
    """Returns, for each role, the models that can fill it, best first."""
    roles = [[model] for model in speech_models(settings)]
    roles += [smart_turn.models(settings), speaker.models(settings), chat_models(settings)]
    if settings.knowledge:
        from talk.assistant.knowledge import minilm

        roles.append([minilm.model(settings)])
    return roles


def second_pass_models(settings: Settings) -> list[Model]:
    """Returns the models that may make the second pass, best first."""
    return [] if why_not(settings) else [candidate.model for candidate in candidates(settings)]
