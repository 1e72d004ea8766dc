"""Compare the plugin and the bridge on drawn scenarios: generate.py FIRST_SEED COUNT [SECONDS]"""

import os
import sys
from collections import Counter
from random import Random
from time import monotonic

from drawn_types import Drawer
from scenarios import SCENARIOS
from sides import NEW, OLD, outcome


def first_difference(old: object, new: object) -> tuple[object, object]:
    if isinstance(old, (list, tuple)) and isinstance(new, (list, tuple)) and len(old) == len(new):
        if "raised" not in (old[0], new[0]):
            return first_difference(*next(pair for pair in zip(old, new) if pair[0] != pair[1]))
    return old, new


def differs(seed: int, tally: Counter) -> bool:
    draw = Drawer(Random(seed))
    scenario = draw.one_of(*SCENARIOS)
    for description, action in scenario(draw):
        old, new = outcome(action, OLD), outcome(action, NEW)
        tally["comparisons"] += 1
        tally["with an error"] += "'raised'" in str(old)
        if old != new:
            old, new = first_difference(old, new)
            print(f"seed {seed}, {scenario.__name__}: {description!a:.700}\n  old {old!a:.400}\n  new {new!a:.400}")
            return True
    return False


def main(first_seed: int, count: int, seconds: int = sys.maxsize) -> int:
    tally, started = Counter(differences=0), monotonic()
    for seed in range(first_seed, first_seed + count):
        tally["scenarios"] += 1
        tally["differences"] += differs(seed, tally)
        if monotonic() - started > seconds:
            break
    print(f"from seed {first_seed}, worker in {os.environ.get('TZ')}: {dict(tally)}")
    return int(tally["differences"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
