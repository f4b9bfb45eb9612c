"""The generator behind the dice, in Python's own integers."""

WORD = 2**64


def word(key, counter):
    value = (key + (counter + 1) * 0x9E3779B97F4A7C15) % WORD
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % WORD
    value = (value ^ value >> 27) * 0x94D049BB133111EB % WORD
    return value ^ value >> 31
