"""Judges by its words whether a turn is finished. It gives a probability; the policy decides."""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import replace
from dataclasses import dataclass
from typing import Protocol

from talk.text.words import words

UNFINISHED, UNSURE, LIKELY, FINISHED = 0.1, 0.5, 0.8, 0.9
RIVAL_WEIGHT, LEAST_DOUBT = 8, 0.02  # nearly every last word has rivals that add up to less
GARBLED = 0.6  # confidence
TAIL_CHARACTERS = 600  # the end of a long turn is all that matters

# Words on which no English sentence ends.
_DANGLING = re.compile(
    r"\b(a|an|the|my|your|our|their|its|every|and|or|but|because|whether|if|unless|although|than|nor|whereas"
    r"|of|into|onto|per|via|such as|um+|uh+|er|erm|hmm+|i|i'm|i'd|i'll|i've|we're|we'll|you're|let's|very|called|named"
    r"|(is|was|think|thinks|thinking|thought|hoping|saying|so|sure|means?|seems|says?|said|guess|believe|noticed) that"
    r"|(want|need|like) (you|it|us) (too|two|2)|(can|could|would|will) you( please)?|i mean|you know|and then|and also"
    r"|^remember that|it's|there's|(tell|show|ask) me (what|how|why|where|which|who)"
    r"|(problem|thing|issue|question|point) (is|was))$"
)
# Words that mostly lead on, though a sentence can end on them.
_LEADING = re.compile(
    r"\b(to|for|with|from|at|in|on|by|about|as|like|between|under|without|so|while|when|until|which)$"
)
_STRANDED = re.compile(
    r"\b((it|them|this|that|logging|lights?|log|sign|check|go|carry|going|move|come|came|hold|hang|turned|back) (on|in)"
    r"|(what|who|where|which)\b.* (this|that|it|\w+ing|\w+ed|come|came|belong|refer|look|good) "
    r"(to|for|with|from|at|in|on|by|about|like)|(think|hope|do) so|a while|(weather|i'd|you'd) like)$"
)
_ASKS_ABOUT_THAT = re.compile(r"\b(what|who|why|how|where|when|which)( \w+)? (is|was) that$")
_CONDITION = re.compile(r"^(if|when|while|once|after|before|although|since|as soon as|unless|in order to)\b")
_ADDED_CONDITION = re.compile(r"\b(?:and|but|so),? (?:if|when|once|unless|as soon as) ([^,;:?]*)$", re.IGNORECASE)
# Nobody says "my for": such a rival is only the first piece of another word, as "for" is of "fork".
_WORD_PIECE = re.compile(r"\b(an?|the|my|your|our|their|its|every) (?!(um+|uh+|erm?|hmm+|an?|the|my)$)\w+$")
# No list has every verb, and a short one is often misheard. But little else comes first and straight before its object.
_ORDER = re.compile(
    r"^(?!(\w+(ly|ed|ing|[^s]s|'\w+)|i|you|we|they|he|she|it|all|both|half|such|not|only|even|maybe|perhaps|yet|thus|or"
    r"|today|yesterday|tomorrow|here|there|again|still|plus|like|yeah|sorry|anyway|however|otherwise|first|next|that|this"
    r"|in|on|at|by|to|for|of|from|with|without|about|under|over|during|between|until|because|though|whether|except"
    r"|was|were|had|did|found|got|saw|made|ran|took|what|where|why|how|which|who) )"
    r"\w+ (out |up |down |off |back )?(the|this|that|these|those|an?|my|our|your|all|every|it|them)( \S+){1,7}$"
)
_PREAMBLE = re.compile(
    r"^((ok|okay|so|now|and|but|then|well|actually|also|just|please|alright|no|wait|hey|um|uh|oh"
    r"|(can|could|would|will) you|let's|i (want|need|would like) (you )?to|i'd like (you )?to|go ahead and) )+(?=\S)"
)
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\.\.)\s+(?=[A-Z])")
_BROKEN_OFF = re.compile(r" \S+ \S*\w$")  # three words or more, since a short answer often has no full stop
_CLAUSE = re.compile(r"[,;]|\b(?:and|so|then)\b")


class Pattern(Protocol):
    """The part of `re.Pattern` that an intent needs."""

    def search(self, string: str, /) -> object: ...

    def finditer(self, string: str, /) -> Iterable[re.Match[str]]: ...


@dataclass(frozen=True)
class Intent:
    name: str
    when: Sequence[Pattern]
    needs: Mapping[str, Sequence[Pattern]]


@dataclass(frozen=True)
class Verdict:
    complete: float = UNSURE
    intent: str = "statement"
    detail: str = ""  # the one that is missing, or else the last one needed
    candidates: tuple[str, ...] = ()


class WordJudge:
    def __init__(self, intents: Sequence[Intent], language: str = "en") -> None:
        self._intents = intents
        self.has_rules = language == "en"

    def __call__(self, text: str, alternatives: Sequence[tuple[str, float]] = (), confidence: float = 1) -> Verdict:
        """`rivals` are other readings of the last word, with their probabilities.

        A recognizer favours whole sentences, and turns "open the" into "open this" or "open the door". So even a weak
        rival counts, if it leads on or lacks the last word.
        """
        verdict = self._by_words(_last_sentence(text))
        # Where the words are garbled, the recognizer's leaving off the full stop is all that there is to go by.
        if (
            confidence < GARBLED
            and verdict == Verdict()
            and self.has_rules
            and _BROKEN_OFF.search(text[-TAIL_CHARACTERS:])
        ):
            return Verdict(UNFINISHED, "incomplete")
        doubt = sum(odds for rival, odds in alternatives if self.has_rules and _casts_doubt(rival, text))
        if doubt < LEAST_DOUBT:
            return verdict
        return replace(
            verdict, complete=max(verdict.complete - RIVAL_WEIGHT * doubt, min(verdict.complete, UNFINISHED))
        )

    def intent_of(self, text: str) -> str:
        """What a whole turn asks for, wherever the recognizer has put its full stops. Empty if that is not known."""
        verdict = self._match(without_preamble(text[:TAIL_CHARACTERS])) if self.has_rules else None
        return verdict.intent if verdict else ""

    def _by_words(self, sentence: str) -> Verdict:
        if sentence.endswith(("...", "…", ",", "-", "—", ":", "，", "、")):
            return Verdict(UNFINISHED, "incomplete")
        if not self.has_rules:
            return Verdict()
        said = " ".join(words(sentence))
        if _leads_on(sentence):
            return Verdict(UNFINISHED, "incomplete")
        if condition := _ADDED_CONDITION.search(sentence):
            # With no comma, a request after its subject and verb may be its consequence, or may be more of it.
            rest = words(condition[1])
            has_request = any(self._match(" ".join(rest[n:])) for n in range(1, len(rest)))
            return Verdict() if has_request else Verdict(UNFINISHED, "incomplete")
        # The request may follow its reason or its condition, so later clauses are tried too.
        for start in (0, *(clause.end() for clause in _CLAUSE.finditer(sentence))):
            clause = " ".join(words(sentence[start:]))
            if verdict := self._match(_PREAMBLE.sub("", clause)) or self._match(clause):
                return verdict
        if sentence.endswith("?") and " " in said:
            return Verdict(FINISHED, "question")
        if "," in sentence:
            return Verdict()
        request = _PREAMBLE.sub("", said)
        if _CONDITION.search(request):
            return Verdict(UNFINISHED, "incomplete")
        return Verdict(LIKELY, "task") if _ORDER.search(request) else Verdict()

    def _match(self, clause: str) -> Verdict | None:
        intent = next((each for each in self._intents if any(pattern.search(clause) for pattern in each.when)), None)
        if intent is None:
            return None
        verdict = Verdict(FINISHED, intent.name)
        for detail, patterns in intent.needs.items():
            found = [
                next(filter(None, hit.groups()), hit[0]) for pattern in patterns for hit in pattern.finditer(clause)
            ]
            if not found:
                return Verdict(UNFINISHED, intent.name, detail)
            verdict = Verdict(FINISHED, intent.name, detail, tuple(dict.fromkeys(found)))
        return verdict


def without_preamble(text: str) -> str:
    """The plain words of a request, from its verb on."""
    return _PREAMBLE.sub("", " ".join(words(text)))


def _last_sentence(text: str) -> str:
    return SENTENCE_END.split(text[-TAIL_CHARACTERS:].strip())[-1]


def _leads_on(text: str) -> bool:
    said = " ".join(words(_last_sentence(text)))
    leading = _LEADING.search(said) and not _STRANDED.search(said)
    return bool(leading or (_DANGLING.search(said) and not _ASKS_ABOUT_THAT.search(said)))


def _casts_doubt(rival: str, text: str) -> bool:
    is_piece = _WORD_PIECE.search(" ".join(words(rival[-TAIL_CHARACTERS:])[-2:]))
    return (_leads_on(rival) and not is_piece) or _stops_short(rival, text)


def _stops_short(rival: str, text: str) -> bool:
    """Whether the rival is the text without its last word. It may lack the text's beginning too."""
    ending = words(rival[-TAIL_CHARACTERS:])[-3:]
    stops = bool(ending) and not rival.endswith((",", "-"))
    return stops and words(text[-TAIL_CHARACTERS:])[-len(ending) - 1 : -1] == ending
