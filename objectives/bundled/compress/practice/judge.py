"""A server's logs, and the size of their archive."""

import json
import random
from datetime import UTC, datetime

LINES = 480
SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in ("a", "e", "i", "o", "u", "an", "el", "ö")]
AGENTS = ["Mozilla/5.0 (X11; Linux x86_64) Firefox/{}.0", "Mozilla/5.0 (iPhone) Safari/{}.1", "shop-app/{}"]
PAGES = ["/products/{product}", "/search?q={word}", "/cart", "/api/v2/stock/{product}", "/static/{word}.css"]
FAILURES = ["TimeoutError: no reply from {word}-db", "KeyError: '{product}'", "ValueError: bad coupon {word}"]


def case(seed: int) -> str:
    chance = random.Random(seed)

    def word():
        return "".join(chance.choices(SYLLABLES, k=chance.randint(2, 3)))

    def popular(items):
        return chance.choices(items, [1 / rank for rank in range(1, len(items) + 1)])[0]

    words = [word() for _ in range(60)]
    prices = {f"{word()}-{chance.randrange(1000)}": chance.randrange(199, 9999) for _ in range(50)}
    visitors = [
        (f"192.0.2.{chance.randrange(256)}", word(), chance.choice(AGENTS).format(chance.randint(90, 130)))
        for _ in range(40)
    ]
    frames = [f'  File "shop/{word()}.py", line {chance.randint(5, 400)}, in {word()}' for _ in range(12)]
    clock, order, sizes = chance.uniform(1.6e9, 1.8e9), chance.randrange(10**6), {}
    visitor, lines = visitors[0], []
    for _ in range(LINES):
        clock += chance.expovariate(0.5)
        stamp = datetime.fromtimestamp(clock, UTC).isoformat(timespec="milliseconds")
        address, user, agent = visitor = visitor if chance.random() < 0.6 else popular(visitors)
        names = {"product": popular(list(prices)), "word": popular(words)}
        if (kind := chance.random()) < 0.8:
            path, status = popular(PAGES).format(**names), chance.choices([200, 304, 404], [85, 10, 5])[0]
            size = sizes.setdefault(path, chance.randrange(300, 60_000)) if status == 200 else 0
            took = round(chance.lognormvariate(3, 0.7))
            lines.append(f'{stamp} {address} {user} "GET {path} HTTP/1.1" {status} {size} {took}ms "{agent}"')
        elif kind < 0.97:
            order, count = order + 1, popular(range(1, 6))
            cents = count * prices[names["product"]]
            event = {"order": order, "user": user, "sku": names["product"], "count": count, "cents": cents}
            lines.append(f"{stamp} INFO checkout {json.dumps(event, ensure_ascii=False)}")
        else:
            top = chance.randrange(len(frames) - 3)
            lines += [f"{stamp} ERROR worker", *frames[top : top + 4], popular(FAILURES).format(**names)]
    return "\n".join(lines) + "\n"


def score(case: str, output: str, cpu_seconds: float) -> float:
    return 8 * len(output.encode(errors="surrogateescape")) / len(case.encode())
