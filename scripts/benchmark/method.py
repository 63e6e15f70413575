"""What the peer's baseline asks, for both sides to follow. Draws are named by their place among the draws."""

import hashlib
import random

NEXT_PIXEL_SHIFT = 5


def jumps(draws: int) -> list[int]:
    return random.Random(1).choices(range(draws), k=15)


def steps(draws: int) -> list[int]:
    return list(range(draws * 3 // 4, draws)[:15])


def shown(draws: int) -> list[int]:
    return [draws - 1, *jumps(draws), *steps(draws)]


def digest(image: bytes) -> str:
    return hashlib.sha256(image).hexdigest()
