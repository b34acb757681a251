"""A bot that picks a random safe move, as those of the official engine's figure do."""

import random

STEPS = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}


def move(state):
    board, head = state["board"], state["you"]["head"]
    taken = {(cell["x"], cell["y"]) for snake in board["snakes"] for cell in snake["body"]}
    safe = []
    for name, (dx, dy) in STEPS.items():
        x, y = head["x"] + dx, head["y"] + dy
        if 0 <= x < board["width"] and 0 <= y < board["height"] and (x, y) not in taken:
            safe.append(name)
    return {"move": random.choice(safe or ["up"])}
