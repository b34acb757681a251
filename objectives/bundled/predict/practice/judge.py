"""A city's deliveries. The held-out times stay here, and are never in the case."""

import math
import random
from statistics import fmean

KNOWN, HELD_OUT = 800, 200
truths: dict[str, list[float]] = {}


def case(seed: int) -> str:
    chance = random.Random(seed)
    paces = {"bike": chance.uniform(3, 4.5), "scooter": chance.uniform(2, 3), "van": chance.uniform(1.6, 2.6)}
    zones = {f"z{n}": (chance.uniform(0, 8), chance.uniform(0.1, 1.2)) for n in range(10)}
    couriers = {f"c{n}": chance.lognormvariate(0, 0.15) for n in range(40)}
    peaks = chance.uniform(7, 9.5), chance.uniform(16, 19)
    wetness, per_stop, heavy = chance.uniform(0.05, 0.25), chance.uniform(1.5, 5), chance.uniform(6, 14)
    rows, times = ["km,kg,stops,hour,weekday,rain,vehicle,zone,courier,minutes"], []
    for number in range(KNOWN + HELD_OUT):
        km, kg, stops = chance.lognormvariate(1.2, 0.6), chance.expovariate(1 / 6), chance.randrange(5)
        hour, weekday, rain = chance.uniform(6, 23), chance.randrange(7), max(0, chance.gauss(-1, 3))
        vehicle, zone, courier = (chance.choice(list(options)) for options in (paces, zones, couriers))
        parking, crowding = zones[zone]
        rush = sum(math.exp(-((hour - peak) ** 2) / 2) for peak in peaks) * (1 if weekday < 5 else 0.2)
        slowing = wetness * math.sqrt(rain) if vehicle == "bike" else crowding * rush
        handling = stops * per_stop + parking * (vehicle == "van") + 6 * (kg > heavy and vehicle != "van")
        minutes = (4 + km * paces[vehicle] * (1 + slowing) + handling) * couriers[courier]
        minutes = minutes * chance.lognormvariate(0, 0.08) + (chance.random() < 0.02) * chance.uniform(
            30, 200
        )
        load, shown = f"{kg:.1f}" * (chance.random() > 0.1), f"{minutes:.1f}" * (number < KNOWN)
        rows.append(
            f"{km:.2f},{load},{stops},{hour:.2f},{weekday},{rain:.1f},{vehicle},{zone},{courier},{shown}"
        )
        times.append(minutes)
    text = "\n".join(rows) + "\n"
    truths[text] = times[KNOWN:]
    return text


def score(case: str, output: str, cpu_seconds: float) -> float:
    return fmean(abs(float(guess) - truth) for guess, truth in zip(output.split(), truths[case], strict=True))
