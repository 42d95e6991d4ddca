"""What the benchmark concludes from its samples. Nothing here is timed."""

import math

import pytest

from bench.timing import Samples


@pytest.mark.parametrize("rounds, bounds", [
    (1, (-math.inf, math.inf)), (5, (-math.inf, math.inf)),
    (6, (1, 6)), (9, (2, 8)), (21, (6, 16)), (100, (40, 61)), (2000, (956, 1045)),
])
def test_the_bounds_of_a_median_are_the_ranks_of_the_sign_test(rounds, bounds):
    assert Samples(range(rounds, 0, -1)).median_bounds == bounds


@pytest.mark.parametrize("goal, at_least, outcome", [
    (8, False, "met"), (7, False, "UNDECIDED"), (3, False, "UNDECIDED"), (1.9, False, "MISSED"),
    (2, True, "met"), (3, True, "UNDECIDED"), (7, True, "UNDECIDED"), (8.1, True, "MISSED"),
])
def test_a_goal_is_decided_only_if_both_bounds_are_on_one_side_of_it(goal, at_least, outcome):
    assert f": {outcome}" in Samples(range(1, 10)).against(goal, at_least)
