"""Lempel–Ziv–Welch, with a table that stops growing when it is full."""

MAX_CODES = 2**16


def encode(data: bytes) -> list[int]:
    table, codes, phrase = {bytes([byte]): byte for byte in range(256)}, [], b""
    for byte in data:
        longer = phrase + bytes([byte])
        if longer in table:
            phrase = longer
            continue
        codes.append(table[phrase])
        if len(table) < MAX_CODES:
            table[longer] = len(table)
        phrase = bytes([byte])
    return [*codes, table[phrase]] if phrase else codes


def decode(codes: list[int]) -> bytes:
    table, phrases = [bytes([byte]) for byte in range(256)], []
    for code in codes:
        phrase = table[code] if code < len(table) else phrases[-1] + phrases[-1][:1]
        if phrases and len(table) < MAX_CODES:
            table.append(phrases[-1] + phrase[:1])
        phrases.append(phrase)
    return b"".join(phrases)
