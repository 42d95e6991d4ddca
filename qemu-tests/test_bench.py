"""What the benchmark concludes from its samples. Nothing here is timed."""

import itertools
import math

import pytest

from bench.overhead import Overhead
from bench.samples import Samples
from bench.timing import Boot, interleave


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


def test_each_round_starts_with_another_contender():
    turn = itertools.count().__next__
    assert interleave({"a": turn, "b": turn}, 3) == {"a": [0, 3, 4], "b": [1, 2, 5]}


def boot(first_read, last_read, end):
    return Boot([(0.5, "a line from firmware"), (first_read, "virtio_blk_handle_read sector 0"),
                 (last_read, "virtio_blk_handle_read sector 2225"),
                 (last_read, "BdsDxe: loading Boot0001")], end)


@pytest.mark.parametrize("empty_start_up", [3, 4, 5])
def test_the_probe_is_charged_for_reading_its_file_but_not_for_firmwares_start_up(empty_start_up):
    empty = boot(empty_start_up, empty_start_up + 0.125, empty_start_up + 0.25)
    times = Overhead([boot(4, 4.5, 5.25)], [empty])
    assert times.start_up_difference.values == [4 - empty_start_up]
    assert times.added.values == [1]
    assert times.ratio.values == [5.25 / 4.25]
