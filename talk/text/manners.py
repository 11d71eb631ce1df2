"""Tells words in square brackets that say how to speak, which are left unsaid, from any others.

Gemini takes any English there. But "[dry run]" and "[probably wrong]" must be heard, so in doubt the words are said.
"""

import re

# These say how something is spoken, whatever stands beside them.
_FEELINGS = (
    r"laugh\w*|sigh(?:s|ing)?|whisper\w*|murmur\w*|mutter\w*|giggl\w+|chuckl\w+|shout\w*|smiling|trembling|calm|gentle"
    r"|happy|sad|angry|excited|cheerful|curious|sarcastic|nervous|tired|bored|amazed|surprised|playful|thoughtful"
    r"|enthusiastic|relieved|apologetic|panicked|deadpan|upbeat|amused|annoyed|frustrated|mischievous|proud|friendly"
)
# These do so only with nothing else in their clause: "[slow]", but not "[slow test]".
_MANNERS = (
    r"pause|slow|fast|soft|loud|quiet|warm|serious|confident|concerned|hopeful|dramatic|neutral|admiration|adoration"
    r"|aggression|agitation|amusement|anger|annoyance|awe|confusion|curiosity|determination|enthusiasm|excitement"
    r"|frustration|hope|interest|nervousness|tension"
)
# Words in -ly that are no way to speak.
_OTHER_ADVERBS = (
    r"only|early|hourly|daily|nightly|weekly|monthly|yearly|family|assembly|supply|apply|reply|italy|july|probably"
    r"|possibly|likely|partly|partially|mostly|fully|currently|previously|recently|formerly|originally|temporarily"
    r"|permanently|manually|automatically|locally|remotely|globally|optionally|approximately|roughly|separately"
    r"|internally|externally|recursively|successfully|incorrectly|correctly"
)
_MANNER = rf"(?:{_MANNERS}|(?!(?:{_OTHER_ADVERBS})\b)\w{{3,}}ly)"
_LINKS = r"very|extremely|a|bit|little|more|and|but|then|with|long|short|brief|said|speak|speaks|speaking"
_MANNER_CLAUSE = (
    rf"(?:(?:{_MANNER}|{_LINKS}) )*{_MANNER}"
    rf"|.*\b(?:{_FEELINGS})\b.*"
    r"|.* (?:voice|tone|accent|pitch|pace)"
    r"|(?:like an?|as if) .*"
)
# Words that report a state. Brackets that hold one are said, unless they are plainly about the voice.
_STATES = (
    r"\b(?:no|not|none|never|yes|ok|done|todo|error|warn(?:ing)?|(?:fail|pass|skip|fix|deprecat|block|break|remov|delet"
    r"|add|chang|cancel|revert|resolv|miss|pend|test|implement|support|complet|verifi)(?:e?[sd]?|ped|led|ing|ure)"
    r"|un\w+ed|flaky|broken|success|wip|progress|critical|high|low|bug|new|required|timeout|path)\b"
)
_ABOUT_THE_VOICE = r"\b(?:voice|tone|pitch|too)\b"


def names_a_manner(words: str) -> bool:
    """Returns whether the words, in lower case, say how to speak."""
    if re.search(_STATES, words) and not re.search(_ABOUT_THE_VOICE, words):
        return False
    return any(re.fullmatch(_MANNER_CLAUSE, clause.strip()) for clause in re.split("[,;:.]", words))
