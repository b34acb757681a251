"""Reads and writes JSON without the `json` package, whose import of `re` is slow."""

from _json import encode_basestring_ascii, make_scanner

from engine.selection import gather

SMALL = 1 << 14  # numbers below this have their text ready
ready_texts = {}


class ScannerSettings:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_int, parse_float, parse_constant = int, float, float


def load(text: str):
    return make_scanner(ScannerSettings)(text.lstrip(), 0)[0]


def write_list(items, stream) -> None:
    stream.write("[")
    for number, item in enumerate(items):
        if number:
            stream.write(",")
        stream.write(item)
    stream.write("]\n")


def texts_for(words: list[str] | None, ending: str) -> list[str]:
    """The JSON of each word, or of each small number, and lastly of NULL, all followed by `ending`."""
    key = id(words), ending
    if key not in ready_texts:
        if words is None:
            digits = [digit + ending for digit in "0123456789"]
            tens = ["", *map(str, range(1, SMALL // 10 + 1))]
            texts = [ten + digit for ten in tens for digit in digits]
        else:
            texts = [encode_basestring_ascii(word).replace("%", "\\u0025") + ending for word in words]
        texts.append("null" + ending)
        ready_texts[key] = texts, words  # keeping the words keeps their id unique
    return ready_texts[key][0]


def format_rows(vectors: list) -> str:
    """Joins ready-made texts, with a %s for each number that has none."""
    width, length = len(vectors), len(vectors[0].values)
    if not length:
        return "[]"
    cells, large = [None] * (width * length), []
    for place, vector in enumerate(vectors):
        values, null, ending = vector.values, vector.null, "," if place < width - 1 else "],["
        if vector.words is not None or (null == -1 and (vector.high < SMALL or all_small(values))):
            cells[place::width] = gather(texts_for(vector.words, ending), values)
        else:
            cells[place::width] = ["%s" + ending] * length
            large.append(["null" if v == null else v for v in values] if null in values else values)
    cells[0] = "[[" + cells[0]
    cells[-1] = cells[-1][:-2] + "]"
    text = "".join(cells)
    if len(large) > 1:
        numbers = [None] * (len(large) * length)
        for place, values in enumerate(large):
            numbers[place :: len(large)] = values
        return text % tuple(numbers)
    return text % tuple(large[0]) if large else text


def all_small(values) -> bool:
    return max(values[::64]) < SMALL and max(values) < SMALL
