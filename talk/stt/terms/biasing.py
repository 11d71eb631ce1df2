"""Any recognizer, biased towards the project's terms, the names in the agent's last reply, and the lexicon."""

import re
from collections.abc import Sequence
from copy import replace
from threading import Thread

from talk.audio.samples import Samples
from talk.cancel import Cancel
from talk.settings.engines import TermSettings
from talk.stt.recognizer import Decoding, RecognitionStream, Recognizer, Transcript
from talk.stt.terms.corrector import Corrector
from talk.stt.terms.lexicon import lexicon
from talk.stt.terms.term import Term
from talk.stt.terms.trials import TrialScores

# These two bound the time that is added to a transcript.
TRIALS_PER_TRANSCRIPT = 3
NEW_TOKENS_PER_EXTRA_TRIAL = 5
# Whole sentences, of at least 300 characters, which is enough to tell their language. The last takes all the rest.
_PASSAGE = re.compile(r".{300,}?[.!?] (?=.{300})|.+", re.DOTALL)


def biased(recognizer: Recognizer, terms: Sequence[Term], settings: TermSettings) -> Recognizer:
    """Returns the recognizer with those terms, and with the lexicon if the settings have it on."""
    corrector = Corrector(terms, recognizer.has_word, settings)
    if settings.programming_words:
        Thread(target=lexicon, name="lexicon", daemon=True).start()  # so that it is ready with the first transcript
    return BiasedRecognizer(recognizer, corrector)


class BiasedRecognizer(Recognizer):
    """Transcribes as usual, then puts in the terms that the text and the audio support."""

    def __init__(self, recognizer: Recognizer, corrector: Corrector) -> None:
        self._recognizer = recognizer
        self._corrector = corrector
        self._last_trials: tuple[tuple[int, ...], TrialScores] = ((), {})  # with the tokens that they were about
        self._after_reply: tuple[str, Recognizer] | None = None

    def warm(self) -> None:
        self._recognizer.warm()

    def check(self) -> str:
        return self._recognizer.check()

    def after(self, reply: str) -> Recognizer:
        if not reply:
            return self
        latest = self._after_reply
        if not latest or latest[0] != reply:
            latest = (reply, BiasedRecognizer(self._recognizer, self._corrector.after(reply)))
            self._after_reply = latest
        return latest[1]

    def transcribe(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Transcript:
        return self.decode(audio, draft, cancel).transcript

    def decode(self, audio: Samples, draft: Transcript, cancel: Cancel) -> Decoding:
        # Within one utterance, what the partial transcripts settled is not asked again.
        # A file's segments come on several threads at once, so each call holds on to its own dictionary.
        tried_tokens, trial_scores = self._last_trials
        if not draft.tokens or draft.tokens != tried_tokens:
            tried_tokens = ()
            trial_scores = {}

        decoding = self._recognizer.decode(audio, replace(draft, names=self._corrector.names_to_share), cancel)
        heard = decoding.transcript
        self._last_trials = (heard.tokens, trial_scores)
        new_tokens = max(len(heard.tokens) - len(tried_tokens), 0)
        new_trials = TRIALS_PER_TRANSCRIPT + new_tokens // NEW_TOKENS_PER_EXTRA_TRIAL
        text = self._corrector.corrected(decoding, heard.language or draft.language, trial_scores, new_trials)
        return decoding._replace(transcript=replace(heard, text=text), scores=())

    def open_stream(self) -> RecognitionStream | None:
        stream = self._recognizer.open_stream()
        return _CorrectedStream(stream, self._corrector) if stream else None


class _CorrectedStream:
    """A recognizer's stream, with the terms put in by their sound.

    Each transcript of a long turn repeats the last, so only the passages that have changed are corrected again.
    """

    def __init__(self, stream: RecognitionStream, corrector: Corrector) -> None:
        self._stream = stream
        self._corrected: dict[str, str] = {}  # each passage of the last transcript
        self._corrector = corrector

    def add(self, audio: Samples) -> None:
        self._stream.add(audio)

    def words(self, final: bool, cancel: Cancel) -> Transcript:
        heard = self._stream.words(final, cancel)
        passages = _PASSAGE.findall(heard.text)
        self._corrected = {passage: self._correct(passage, heard.language) for passage in passages}
        return replace(heard, text="".join(self._corrected[passage] for passage in passages))

    def _correct(self, passage: str, language: str) -> str:
        if passage in self._corrected:
            return self._corrected[passage]
        return self._corrector.corrected(Decoding(Transcript(passage)), language, {}, new_trials=0)

    def close(self) -> None:
        self._stream.close()
