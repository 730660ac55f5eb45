from random import Random

import pytest

from scoplens.speedup.significance import Noise, Standing, standing


def race(random, gain, spread):
    old, new, earlier = [], [], Noise().with_runs([random.lognormvariate(0, spread) for _ in "ab"])
    for rounds in range(1, 17):
        old.append(gain * random.lognormvariate(0, spread))
        new.append(random.lognormvariate(0, spread))
        if (found := standing(old, new, earlier, 1.02)) is not Standing.OPEN:
            return found, rounds
    return Standing.OPEN, 16


@pytest.mark.parametrize(
    ("gain", "spread", "fewest", "most", "rounds"),
    [
        (1, 0.03, 0, 0.05, 5),
        (1, 0.3, 0, 0.05, 8),
        (0.9, 0.03, 0, 0, 2.1),
        (0.5, 0.03, 0, 0, 1),
        (1.15, 0.03, 0.98, 1, 3),
        (1.8, 0.05, 1, 1, 2.1),
    ],
)
def test_how_often_and_how_soon_a_build_wins(gain, spread, fewest, most, rounds):
    random = Random(1)
    races = [race(random, gain, spread) for _ in range(500)]
    assert fewest <= sum(found is Standing.FASTER for found, _ in races) / 500 <= most
    assert sum(count for _, count in races) / 500 <= rounds


def test_one_round_proves_no_gain():
    assert standing([9], [1], Noise(0.0001, 20), 1.02) is Standing.OPEN


def test_a_sure_gain_may_be_too_small():
    assert standing([1.01] * 4, [1.0] * 4, Noise(), 1.02) is Standing.LEVEL


def test_one_run_that_was_held_up_hides_no_gain():
    assert standing([1.2, 1.2, 30, 1.2, 1.2], [1] * 5, Noise(), 1.02) is Standing.FASTER


def test_a_machine_that_slows_down_hides_no_gain():
    old, new = [1.1, 1.33, 1.64, 1.99, 2.2], [1, 1.2, 1.5, 1.8, 2]
    assert standing(old, new, Noise(), 1.02) is Standing.FASTER


def test_a_build_that_is_far_behind_in_every_run_is_slower_however_its_times_scatter():
    assert standing([1, 1], [1.4, 6], Noise(), 1.02) is Standing.SLOWER
    assert standing([1, 1], [1.1, 6], Noise(), 1.02) is Standing.LEVEL
