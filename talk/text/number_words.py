"""The English words for numbers below a hundred that are one word."""

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: index for index, word in enumerate(_SMALL.split())}
NUMBERS |= {word: 20 + 10 * index for index, word in enumerate(_TENS.split())}
WORD_FOR_NUMBER = {number: word for word, number in NUMBERS.items()}
