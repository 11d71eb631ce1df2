"""Terms that sound just like everyday words, and the words around them that tell which is meant."""

import tomllib
from collections import defaultdict
from collections.abc import Container
from typing import Any

from talk.stt.terms.entries import data_text, entries, letters_of
from talk.stt.terms.spans import Span

MOST_CUE_WORDS = 3


class Rule:
    """When some words stand for a term. `data/homophones.toml` explains the fields."""

    def __init__(self, fields: dict[str, Any]) -> None:
        def cues(name: str) -> frozenset[str]:
            return frozenset(fields.get(name, "").split())

        self._after = cues("after")
        self._before = cues("before")
        self._near = cues("near")
        self._not_after = cues("not_after")
        self._not_before = cues("not_before")
        self._in_code_talk: bool = fields.get("in_code_talk", False)
        self._as_noun: bool = fields.get("as_noun", False)

    def holds(self, span: Span, is_code_talk: bool, was_mentioned: bool) -> bool:
        """Tells whether the span stands for the term, which the agent may just have mentioned."""
        lengths = range(1, MOST_CUE_WORDS + 1)
        previous = {"+".join(span.words_before[-length:]) for length in lengths}
        following = {"+".join(span.words_after[:length]) for length in lengths}
        if previous & self._not_after or following & self._not_before:
            return False
        if previous & self._after or following & self._before:
            return True
        if self._near and (was_mentioned or not self._near.isdisjoint(span.words_before + span.words_after)):
            return True
        if not (self._in_code_talk or self._as_noun):
            return False
        return (is_code_talk or not self._in_code_talk) and (span.follows_article or not self._as_noun)


class Homophones:
    """The rules, by the letters of the words that they are about."""

    def __init__(self) -> None:
        self._rules: defaultdict[str, list[tuple[str, Rule]]] = defaultdict(list)
        for fields in tomllib.loads(data_text("homophones.toml"))["rule"]:
            rule = Rule(fields)
            for entry in entries(fields["terms"]):
                for sound in entry.sounds or [entry.spelling]:
                    self._rules[letters_of(sound)].append((entry.spelling, rule))

    def __contains__(self, letters: str) -> bool:
        return letters in self._rules

    def has_rule(self, letters: str, spelling: str) -> bool:
        return any(term == spelling for term, _ in self._rules.get(letters, ()))

    def term_for(self, letters: str, span: Span, is_code_talk: bool, mentioned: Container[str]) -> str | None:
        """Returns the term that the span with these letters stands for, if any. `mentioned` is in lower case."""
        for spelling, rule in self._rules.get(letters, ()):
            if rule.holds(span, is_code_talk, spelling.lower() in mentioned):
                return spelling
        return None
