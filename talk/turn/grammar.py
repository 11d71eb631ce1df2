"""Patterns of English grammar that show whether a sentence is finished."""

import re

# Words on which no English sentence ends.
DANGLING = re.compile(
    r"\b(a|an|the|my|your|our|their|its|every|and|or|but|because|whether|if|unless|although|than|nor|whereas"
    r"|of|into|onto|per|via|such as|um+|uh+|er|erm|hmm+|i|i'm|i'd|i'll|i've|we're|we'll|you're|let's|very|called|named"
    r"|(is|was|think|thinks|thinking|thought|hoping|saying|so|sure|means?|seems|says?|said|guess|believe|noticed) that"
    r"|(want|need|like) (you|it|us) (too|two|2)|(can|could|would|will) you( please)?|i mean|you know|and then|and also"
    r"|^remember that|it's|there's|(tell|show|ask) me (what|how|why|where|which|who)"
    r"|(problem|thing|issue|question|point) (is|was))$"
)

# Words that mostly lead on, though a sentence can end on them.
LEADING = re.compile(r"\b(to|for|with|from|at|in|on|by|about|as|like|between|under|without|so|while|when|until|which)$")

# Endings in which such a word does close the sentence: "turn it on", "what is this for".
STRANDED = re.compile(
    r"\b((it|them|this|that|logging|lights?|log|sign|check|go|carry|going|move|come|came|hold|hang|turned|back) (on|in)"
    r"|(what|who|where|which)\b.* (this|that|it|\w+ing|\w+ed|come|came|belong|refer|look|good) "
    r"(to|for|with|from|at|in|on|by|about|like)|(think|hope|do) so|a while|(weather|i'd|you'd) like)$"
)

# A question such as "why is that", which is whole although it ends as "the problem is that" does.
ASKS_ABOUT_THAT = re.compile(r"\b(what|who|why|how|where|when|which)( \w+)? (is|was) that$")

# A sentence that opens with a condition.
CONDITION = re.compile(r"^(if|when|while|once|after|before|although|since|as soon as|unless|in order to)\b")

# A condition that is joined on at the end of a sentence. The group is its words.
ADDED_CONDITION = re.compile(r"\b(?:and|but|so),? (?:if|when|once|unless|as soon as) ([^,;:?]*)$", re.IGNORECASE)

# Nobody says "my for": such an alternative is only the start of another word, as "for" is of "fork".
PARTIAL_WORD = re.compile(r"\b(an?|the|my|your|our|their|its|every) (?!(um+|uh+|erm?|hmm+|an?|the|my)$)\w+$")

# An imperative, known by its shape.
# No list has every verb, and a short one is often misheard. But little else comes first and straight before its object.
IMPERATIVE = re.compile(
    r"^(?!(\w+(ly|ed|ing|[^s]s|'\w+)|i|you|we|they|he|she|it|all|both|half|such|not|only|even|maybe|perhaps|yet|thus|or"
    r"|today|yesterday|tomorrow|here|there|again|still|plus|like|yeah|sorry|anyway|however|otherwise|first|next|that|this"
    r"|in|on|at|by|to|for|of|from|with|without|about|under|over|during|between|until|because|though|whether|except"
    r"|was|were|had|did|found|got|saw|made|ran|took|what|where|why|how|which|who) )"
    r"\w+ (out |up |down |off |back )?(the|this|that|these|those|an?|my|our|your|all|every|it|them)( \S+){1,7}$"
)

# What may come before the verb of a request.
PREAMBLE = re.compile(
    r"^((ok|okay|so|now|and|but|then|well|actually|also|just|please|alright|no|wait|hey|um|uh|oh"
    r"|(can|could|would|will) you|let's|i (want|need|would like) (you )?to|i'd like (you )?to|go ahead and) )+(?=\S)"
)

# A text with no closing mark. It takes three words or more, since a short answer often has no full stop.
BROKEN_OFF = re.compile(r" \S+ \S*\w$")

# What ends one clause and begins the next.
CLAUSE_BREAK = re.compile(r"[,;]|\b(?:and|so|then)\b")
