"""Checks a call against its peers, and times them in turns."""

import dataclasses
import json
import re
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

Call = Callable[[], Any]

ROUNDS = 5
CASE_SECONDS = 2  # No round starts later than this.
TURN_SECONDS = 0.02  # A quick call is repeated for this long.
IDLE_SECONDS = 0.03  # A peer's threads spin after a call, and would slow the next contender.


def same_values(ours: Any, theirs: Any) -> None:
    np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)


def near_values(ours: Any, theirs: Any) -> None:
    """For a peer that fits no intercept, sums in float32 or stops at a tolerance."""
    np.testing.assert_allclose(ours, theirs, rtol=0.01, atol=0.01 * np.abs(theirs).max())


class Contest(NamedTuple):
    """`check` takes our answer and a peer's. `limits` takes our seconds, and judges other goals."""

    ours: Call
    peers: dict[str, Call]
    check: Callable[[Any, Any], None] = same_values
    limits: Callable[[float], dict[str, bool]] = lambda _: {}


class Case(NamedTuple):
    name: str
    set_up: Callable[[], Contest]
    target: float = 1  # The fastest peer's time over ours.


@dataclass
class Result:
    case: str
    seconds: float = 0
    peer: str = ""
    ratio: float = 0  # The peer's time over ours; 0 without one.
    targets: dict[str, bool] = field(default_factory=dict)  # Whether each is met.
    note: str = ""
    error: str = ""


def take_turn(call: Call) -> tuple[float, Any]:
    """The median seconds, and the last answer."""
    time.sleep(IDLE_SECONDS)
    times: list[float] = []
    end = time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < end or not times:
        answer = call()
        times.append(time.perf_counter() - start)
    return statistics.median(times), answer


def measure(case: Case) -> Result:
    contest = case.set_up()
    calls = [contest.ours, *contest.peers.values()]
    contest.ours()  # A slow peer hardly needs warming, and a quick one has a median of rounds.
    end = time.perf_counter() + CASE_SECONDS
    first, answers = zip(*map(take_turn, calls), strict=True)
    for answer in answers[1:]:
        contest.check(answers[0], answer)
    rounds = [first]
    while len(rounds) < ROUNDS and time.perf_counter() < end:
        rounds.append(tuple(take_turn(call)[0] for call in calls))
    ours, *theirs = map(float, np.median(rounds, axis=0))
    seconds, peer = min(zip(theirs, contest.peers, strict=True))
    targets = {f"{case.target:.2g}x": seconds / ours >= case.target} | contest.limits(ours)
    return Result(case.name, ours, peer, seconds / ours, targets)


def serve(cases: Iterable[Case]) -> None:
    """Writes a line of JSON for each case whose name matches every argument."""
    warnings.simplefilter("ignore")
    for case in cases:
        if all(re.search(pattern, case.name) for pattern in sys.argv[1:]):
            try:
                result = measure(case)
            except Exception as error:
                result = Result(case.name, error=" ".join(repr(error).split())[:200])
            print(json.dumps(dataclasses.asdict(result)), flush=True)
