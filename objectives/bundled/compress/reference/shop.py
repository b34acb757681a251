"""A model of a web shop that writes its log. The judge samples from it, and the reference codes with it."""

import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from fields import Fields, lognormal
from language import Speech, trait

LINES = 520
HTTP, DB, ORDER, PAY, MAIL = "INFO http ", "DEBUG db ", "INFO order ", "INFO pay ", "INFO mail "
SHIP, CHAT, ERROR, METRICS, STOCK = "INFO ship ", "INFO chat ", "ERROR app ", "INFO stats ", "INFO stock "
HOME, SEARCH, ITEM, STATIC = "GET /home", "GET /search?q=", "GET /item/", "GET /static/"
ADD, CHECKOUT = "POST /cart/", "POST /checkout"
NEXT_PAGE = {
    None: {HOME: 6, SEARCH: 2, ITEM: 3},
    HOME: {STATIC: 5, SEARCH: 4, ITEM: 2},
    STATIC: {STATIC: 3, SEARCH: 3, ITEM: 4, HOME: 1},
    SEARCH: {ITEM: 12, SEARCH: 3, STATIC: 1},
    ITEM: {ADD: 9, ITEM: 4, SEARCH: 3, STATIC: 2},
    ADD: {CHECKOUT: 6, ITEM: 4, SEARCH: 3},
    CHECKOUT: {HOME: 3, SEARCH: 1},
}
MEDIAN_MS = {HOME: 14, SEARCH: 60, ITEM: 25, STATIC: 3, ADD: 18, CHECKOUT: 140}
BROWSERS = {"Firefox/": (128, 136), "Chrome/": (124, 135), "Safari/": (16, 18), "shop-app/": (3, 9)}
SYSTEMS = {" (Windows NT 10.0)": 5, " (Linux; Android 14)": 4, " (Macintosh)": 2, " (X11; Linux)": 1}
TAX_PERCENT = {"DE": 19, "FR": 20, "NL": 21, "SE": 25, "CH": 8}
CARRIERS = {"DE": "dhl", "FR": "colissimo", "NL": "dhl", "SE": "postnord", "CH": "swisspost"}
DOMAINS = {"@example.com": 6, "@example.org": 2, "@mail.example": 3}
FAILURES = {"TimeoutError: no reply from db-": 3, "KeyError: slot ": 2, "ConnectionResetError: worker ": 1}


@dataclass
class Visitor:
    page: str | None = None
    referrer: str = "-"
    item: str = ""
    search: str = ""
    seen: set = field(default_factory=set)
    cart: Counter = field(default_factory=Counter)


def with_check_digit(number: int) -> str:
    digits = [int(digit) * (2 - place % 2) for place, digit in enumerate(reversed(str(number)))]
    return f"{number}{-sum(digit // 10 + digit % 10 for digit in digits) % 10}"


class Shop(Fields):
    def __init__(self, stream) -> None:
        super().__init__(stream)
        self.visitors, self.recent, self.stats = defaultdict(Visitor), [], Counter()
        self.follow_ups = []  # the lines that the last request still has to write
        self.waiting = {PAY: [], MAIL: [], SHIP: []}  # the orders that wait for each step
        self.counters, self.request, self.slow = {}, "", 1
        self.speech = Speech(self.pick)
        self.now, self.pause = 0, 900  # the time, and the usual gap after the last event
        self.served = {}  # when each path was last asked for

    def write_log(self) -> None:
        now = reported = self.time(0, range(1, 3 * 10**10))
        for number in range(LINES):
            if self.follow_ups:
                now = self.time(now, lognormal(2, 0.8))
                self.follow_ups.pop(0)()
            else:
                now = self.time(now, lognormal(self.pause // self.slow, 0.3)) if number else now
                self.now, self.pause = now, 300 + 150 * len(self.waiting[PAY])
                if now - reported > 30_000:
                    reported += 30_000
                    self.metrics()
                else:
                    self.event()
            self.write("\n")

    def event(self) -> None:
        may_chat = any(visitor.item for visitor in self.visitors.values())
        steps = {step: 6 * len(orders) // (3 if step == SHIP else 1) for step, orders in self.waiting.items()}
        due = [*steps][self.now // 700 % 3]  # one worker serves the queues in turns
        steps = {step: weight * 5 if step == due else weight // 4 for step, weight in steps.items()}
        chats = (20 if self.now // 11_000 % 2 else 150) * may_chat
        if (kind := self.pick({HTTP: 60, CHAT: chats, **steps})) == HTTP:
            self.http()
        elif kind == CHAT:
            self.chat()
        else:
            {PAY: self.pay, MAIL: self.mail, SHIP: self.ship}[kind](*self.waiting[kind].pop(0))

    def counter(self, name: str, least: int, most: int) -> int:
        """Writes a number that is random the first time, and then grows a little each time."""
        if name in self.counters:
            self.counters[name] = int(self.number(lognormal(3, 0.7), self.counters[name] + 1))
        else:
            self.counters[name] = int(self.between(least, most))
        return self.counters[name]

    def hex(self, digits: int) -> str:
        return "".join(self.pick(dict.fromkeys("0123456789abcdef", 1)) for _ in range(digits))

    def address(self) -> str:
        network = self.pick({"192.0.2.": 5, "198.51.100.": 3, "203.0.113.": 1})
        return network + self.between(1, 254)

    def browser(self) -> str:
        name = self.pick(dict(zip(BROWSERS, (2, 6, 3, 2), strict=True)))
        version = self.between(*BROWSERS[name])
        return (
            name + version + self.pick({" (iPhone)": 3, " (Macintosh)": 1} if "Safari" in name else SYSTEMS)
        )

    def new_item(self) -> str:
        return self.word() + self.pick({"-": 1}) + self.between(10, 99)

    def http(self) -> None:
        if self.request:
            self.request = f"{(int(self.request, 16) * 69069 + 1) % 2**16:04x}"
            self.write(f"{self.request} ")
        else:
            self.request = self.hex(4)
            self.write(" ")
        user = self.known(self._by_recency(bool), 18, self.word)
        self.recent, visitor = [user, *(each for each in self.recent if each != user)], self.visitors[user]
        self.write(" ")
        self.fixed(("address", user), self.address)
        self.write(' "')
        page = visitor.page = self.pick(NEXT_PAGE[visitor.page])
        path = page.split()[1] + self.argument(page, visitor)
        self.write('" ')
        cached = page == STATIC and path in visitor.seen
        status = self.pick(
            {"304": 1} if cached else {"500": 1 + self.slow, "200": 100} if "GET" in page else {"303": 1}
        )
        self.write(" ")
        size = (
            self.fixed(("size", path), lambda: self.size(page, path))
            if status == "200"
            else self.pick({"0": 1})
        )
        self.write(" ")
        is_warm, self.served[path] = self.now - self.served.get(path, -(10**6)) < 45_000, self.now
        usual = MEDIAN_MS[page] * self.slow * (1 if is_warm else 2) + int(size) // 1500 + 9 * trait(user, 4)
        took = int(self.number(lognormal(usual, 0.08)))
        self.pause = (200 + 300 * trait(page, 4)) * (1 + trait(user, 3)) + 200 * len(visitor.cart)
        self.write(f'ms "{visitor.referrer}" "')
        self.fixed(("browser", user), self.browser)
        self.write(f'" etag={zlib.crc32(path.encode()):08x}' if page == STATIC else '"')
        visitor.seen.add(path)
        visitor.referrer = visitor.referrer if page in (STATIC, ADD, CHECKOUT) else path
        self.stats.update(requests=1, errors=status == "500", bytes=int(size))
        self.stats["max_ms"] = max(self.stats["max_ms"], took)
        if status == "500":
            self.follow_ups.append(self.error)
        elif page == SEARCH:
            self.follow_ups.append(lambda: self.query(visitor.search, took))
        elif page == CHECKOUT:
            self.follow_ups.append(lambda: self.order(user, visitor))

    def argument(self, page: str, visitor: Visitor) -> str:
        if page == SEARCH:
            visitor.search = self.popular("searches", 14, lambda: self.word(2))
            return visitor.search
        if page == STATIC:
            return self.popular(
                "files", 3, lambda: self.word(2) + self.pick({".css": 2, ".js": 3, ".svg": 1})
            )
        if page == ITEM:  # people who searched for the same word tend to open the same items
            found = self.counts["found", visitor.search]
            weights = {item: count + 40 * found[item] for item, count in self.counts["items"].items()}
            visitor.item = self.known(weights, 25, self.new_item)
            found[visitor.item] += 1
            self.counts["items"][visitor.item] += 1
            return visitor.item
        if page == ADD:
            self.write(f"{visitor.item}?n=")
            visitor.cart[visitor.item] += int(self.pick({"1": 12, "2": 4, "3": 2, "5": 1}))
        return ""

    def size(self, page: str, path: str) -> str:
        if page == SEARCH:  # a page of results has a frame, and 412 bytes for each row
            frame = 2300 + 3 * len(path)
            rows = self.choose(range(1, 41), lambda ahead: (int(ahead.split()[0]) - frame) // 412)
            self.memory["rows", path.partition("=")[2]] = rows
            self.write(size := str(frame + 412 * rows))
            return size
        return self.between(8000, 8500) if page == ITEM else self.between(900, 60_000)

    def query(self, word: str, took: int) -> None:
        self.write(f"{DB}{self.request} SELECT id FROM items WHERE name LIKE '%{word}%' ")
        self.write(f"rows={self.memory['rows', word]} ms=")
        self.between(took * 3 // 4, took * 7 // 8)

    def price(self) -> str:
        return self.between(10, 79) + self.pick({"99": 6, "49": 2, "00": 1})

    def order(self, user: str, visitor: Visitor) -> None:
        self.write(f'{ORDER}{self.request} {{"id": ')
        if "order" in self.counters:
            self.counters["order"] += 1
            self.write(str(self.counters["order"]))
        number = with_check_digit(self.counters.get("order") or self.counter("order", 10**5, 9 * 10**5))
        self.write(f'{number[-1]}, "user": "{user}", "items": [')
        cart, visitor.cart, net = visitor.cart, Counter(), 0
        for place, (item, count) in enumerate(sorted(cart.items())):
            self.write(f'{", " * bool(place)}["{item}", {count}, ')
            net += count * int(self.fixed(("price", item), self.price))
            self.write("]")
            self.follow_ups.append(lambda item=item, count=count: self.stock(item, count))
        self.write('], "country": "')
        country = self.fixed(
            ("country", user), lambda: self.pick(dict(zip(TAX_PERCENT, (8, 4, 3, 2, 1), strict=True)))
        )
        tax, postage = (net * TAX_PERCENT[country] + 50) // 100, 0 if net >= 5000 else 495
        self.write(f'", "tax": {tax}, "postage": {postage}, "total": {net + tax + postage}}}')
        self.waiting[PAY].append((number, user, cart, net + tax + postage))

    def stock(self, item: str, count: int) -> None:
        self.write(f"{STOCK}{self.request} {item} left=")
        if item in self.counters:
            self.counters[item] -= count
            self.write(str(self.counters[item]))
        else:
            self.counters[item] = int(self.between(20, 400))

    def pay(self, number: str, user: str, cart: Counter, total: int) -> None:
        self.write(
            f"order={number} amount={total // 100}.{total % 100:02} fee={25 + total * 14 // 1000} card=*"
        )
        self.fixed(("card", user), lambda: self.between(1000, 9999))
        self.write(" ref=")
        self.counter("payment", 10**7, 9 * 10**7)
        accepted = self.pick({" accepted": 7, " declined": 1}) == " accepted"
        self.waiting[MAIL if accepted else PAY].append((number, user, cart, total))

    def mail(self, number: str, user: str, cart: Counter, total: int) -> None:
        self.write(f"to={user.replace('ö', 'oe')}")
        self.fixed(("domain", user), lambda: self.pick(DOMAINS))
        size = 1840 + 96 * len(cart) + 2 * len(user)
        self.write(f' subject="Thank you, {user.title()}! Order {number}" size={size}')
        self.waiting[SHIP].append((number, user, cart, total))

    def ship(self, number: str, user: str, cart: Counter, total: int) -> None:
        carrier = CARRIERS[self.memory["country", user]]
        self.write(f"order={number} carrier={carrier} parcels={(cart.total() + 2) // 3} ")
        self.write(f"tracking={carrier[:2].upper()}")
        self.counter(carrier, 10**8, 9 * 10**8)

    def chat(self) -> None:
        user = self.known(self._by_recency(lambda visitor: visitor.item), 0, self.word)
        self.write(f' {self.visitors[user].item} "')
        words = self.speech.message(user, self.visitors[user].item, self.visitors[user].page)
        self.pause = 60 * words * (1 + trait(user, 3))

    def _by_recency(self, wanted) -> dict[str, int]:
        users = (user for user in self.recent if wanted(self.visitors[user]))
        return {user: 1 + 120 // (1 + place) ** 2 for place, user in enumerate(users)}

    def error(self) -> None:
        self.write(f"{ERROR}{self.request} Traceback (most recent call last):")
        function = "handle"
        for _ in range(4):
            self.write('\n  File "shop/')
            self.fixed(
                ("file", function),
                lambda: self.popular("modules", 2, lambda: self.word(2) + self.pick({".py": 1})),
            )
            self.write('", calls ')
            caller, function = function, self.popular(("callees", function), 1, self.word)
            self.write(" at line ")
            self.fixed(("line", caller, function), lambda: self.between(5, 400))
        self.write("\n")
        self.fixed(("failure", function), lambda: self.pick(FAILURES))
        self.between(1, 8)

    def metrics(self) -> None:
        figures = " ".join(f"{name}={self.stats[name]}" for name in ("requests", "errors", "bytes", "max_ms"))
        carts = sum(bool(visitor.cart) for visitor in self.visitors.values())
        self.write(f"{METRICS}{figures} users={len(self.visitors)} carts={carts} rss_kb=")
        self.counter("memory", 80_000, 300_000)
        self.slow = 2 if self.pick({" load=high": 2 * self.slow**2, " load=low": 6}) == " load=high" else 1
        self.stats.clear()
