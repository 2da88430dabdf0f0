"""Seeded retire streams with accesses of every kind."""

import random

from daprof_hdl.retire import Access, Cause, Kind
from tests.models.accesses import READ, WRITE
from tests.support.streams import BASE, to_cycles


def random_accesses(seed, steps, *, irregular=0.0, long_stalls=0.0):
    """Loops over instructions that stride, jump about, fail their condition or abort, and stretches
    with no access or with only right guesses."""
    rng, rows = random.Random(seed), []
    sites = [
        {
            "pc": BASE + rng.randrange(2000) * 2,
            "address": rng.choice((0x2_0000, 0xFFC0, 0xFFFF_FFC0, rng.getrandbits(30) * 4)),
            "stride": rng.choice((0, 4, 4, -4, 64, 40_000)),
            "size": rng.choice((0, 1, 2, 2)),
            "ways": rng.choice(([], [READ], [WRITE], [READ, WRITE], [READ] * 2, [WRITE] * 16)),
        }
        for _ in range(40)
    ]
    while steps > 0:
        body, trips, noise = rng.sample(sites, rng.randint(1, 6)), rng.randint(1, 12), 0.1
        if rng.random() < 0.03:
            body, trips, noise = body[:1], rng.randint(250, 600), 0
            body[0]["ways"] = rng.choice(([], [READ]))
        for site in body * trips:
            site["address"] = (site["address"] + site["stride"]) % 2**32
            if rng.random() < noise:
                site["address"] ^= rng.getrandbits(rng.choice((6, 14, 22, 30))) * 4
            rows += _step(rng, site, noise, irregular, long_stalls)
        steps -= len(body) * trips
    return to_cycles(rows)


def _step(rng, site, noise, irregular, long_stalls):
    ways = site["ways"] * (rng.random() >= noise)
    gap = 0 if ways == [READ, WRITE] else 1 << site["size"]
    made = [(way, (site["address"] + n * gap) % 2**32) for n, way in enumerate(ways)]
    if made and rng.random() < irregular:
        made.append(rng.choice(((WRITE, site["address"] ^ 256), (READ, made[-1][1]))))
    rows = []
    for way, address in made:
        row = {"cause": Cause.MULTICYCLE, "access": way, "address": address, "size": site["size"]}
        rows += [{"cause": Cause.DATA}] * 1100 * (rng.random() < long_stalls)
        rows += [row | {"active": 0}] * (rng.random() < noise) + [row]
    last = rows.pop() if rows and rng.random() >= noise else {"access": Access.NONE}
    last |= {"valid": 1, "cause": Cause.RETIRE, "pc": site["pc"], "target": site["pc"] + 4}
    if rng.random() < noise / 10:
        last |= {"kind": Kind.INTERRUPT, "cause": Cause.FLUSH, "taken": 1}
    return [*rows, last]
