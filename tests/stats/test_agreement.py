from collections import Counter
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from stats import agreement
from stats.bootstrap import Share
from stats.tally import GAP, Block, tally
from tests.stats import studies

ANSWERS = 5
shapes = st.tuples(st.integers(2, 5), st.integers(1, 25))
tables = st.integers(0, ANSWERS - 1).flatmap(
    lambda top: arrays(np.int16, shapes, elements=st.integers(GAP, top), fill=st.nothing())
)


def blocks(table, items_a_task=3):
    """A rater with no answer in a task is not in its block."""
    parts = [np.array(table, np.int16)[:, at : at + items_a_task] for at in range(0, len(table[0]), items_a_task)]
    there = [np.flatnonzero((part != GAP).any(axis=1)) for part in parts]
    return [Block(task, raters, part[raters]) for task, (raters, part) in enumerate(zip(there, parts, strict=True))]


def items(table):
    return [[answer for answer in item if answer != GAP] for item in table.T.tolist()]


def every_figure(some_blocks):
    counts = tally(some_blocks)
    found = [agreement.alpha(counts), agreement.alpha(counts, ordinal=True), agreement.ac1(counts, offered=ANSWERS)]
    return [*found, agreement.percent_agreement(counts), *agreement.kappas(counts).values()]


@given(tables, st.sampled_from(["nominal", "ordinal"]))
def test_alpha_is_the_krippendorff_packages(table, level):
    found = agreement.alpha(tally(blocks(table)), ordinal=level == "ordinal")
    if len({answer for item in items(table) if len(item) > 1 for answer in item}) < 2:
        assert (found.value, found.interval) == (None, None) and found.reason
    else:
        expected = krippendorff.alpha(np.where(table == GAP, np.nan, table), level_of_measurement=level)
        assert found.value == pytest.approx(expected, abs=1e-8)


@pytest.mark.filterwarnings("ignore")  # scikit-learn warns where κ is undefined.
@given(tables)
def test_kappa_and_confusion_are_scikit_learns(table):
    counts, expected, confusion = tally(blocks(table)), {}, np.zeros((ANSWERS, ANSWERS))
    for pair in combinations(range(len(table)), 2):
        both = table[list(pair)][:, (table[list(pair)] != GAP).all(axis=0)]
        if both.size:
            kappa = cohen_kappa_score(*both)
            expected[pair] = (both.shape[1], None if np.isnan(kappa) else pytest.approx(kappa, abs=1e-9))
            confusion += confusion_matrix(*both, labels=range(ANSWERS))
    assert {pair: (one.n, one.value) for pair, one in agreement.kappas(counts).items()} == expected
    assert (agreement.confusion(counts, ANSWERS) == confusion).all()


@given(tables)
def test_percent_agreement_pools_pairs_and_ac1_averages_items(table):
    counts, answered = tally(blocks(table)), [item for item in items(table) if item]
    same = [[a == b for a, b in combinations(item, 2)] for item in answered if len(item) > 1]
    assert counts.items_compared == len(same)
    if same:
        shares = [np.mean([Counter(item)[k] / len(item) for item in answered]) for k in set().union(*answered)]
        chance = sum(share * (1 - share) for share in shares) / max(len(shares) - 1, 1)
        ac1 = (np.mean([np.mean(item) for item in same]) - chance) / (1 - chance)
        assert agreement.ac1(counts, offered=ANSWERS).value == pytest.approx(ac1, abs=1e-8)
        assert agreement.percent_agreement(counts).value == pytest.approx(np.concatenate(same).mean())


def test_ac1_stays_high_where_kappa_collapses():
    table = np.repeat([[0, 0, 1], [0, 1, 0]], [118, 5, 2], axis=1)
    found = studies.figures(blocks(table))
    assert (found["kappa"].value, found["ac1"].value) == pytest.approx((-0.0234, 0.9408), abs=1e-4)


@given(tables)
def test_an_interval_has_width_and_holds_its_figure(table):
    for found in every_figure(blocks(table)):
        if found.value is not None:
            assert found.interval[0] <= found.value <= found.interval[1] <= 1
            assert found.interval[1] - found.interval[0] > 0.01


@given(tables, st.randoms())
def test_order_and_cluster_names_change_nothing(table, random):
    some = blocks(table)
    renamed = [block._replace(cluster=f"task {block.cluster}") for block in random.sample(some, len(some))]
    assert every_figure(renamed) == every_figure(some)


def test_copies_of_a_run_hardly_narrow_the_interval():
    once = blocks(np.random.default_rng(0).integers(0, 2, (2, 60)))
    widths = [np.ptp(agreement.alpha(tally(some)).interval) for some in (once, once * 10)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_one_disagreement_in_a_million_is_not_perfect_agreement():
    table = np.tile([0, 1], (2, 500_000))
    table[0, 0] = 1
    assert all(found.value < 1 for found in every_figure(blocks(table, 50_000)))


def test_two_hundred_raters_have_a_kappa_for_every_pair():
    table = np.random.default_rng(0).integers(0, 2, (200, 30))
    found = agreement.kappas(tally(blocks(table)))
    assert (len(found), found[17, 199].value) == (19_900, pytest.approx(cohen_kappa_score(table[17], table[199])))


def test_a_mean_difference_of_nothing_so_far_may_still_be_above_nothing():
    found = agreement.mean_difference([Share(task, 0) for task in range(5)], if_empty="")
    assert found.value == found.interval[0] == 0 < found.interval[1]


@pytest.mark.parametrize(("alpha", "share", "steps"), [(0.8, 0.5, 1), (0.95, 0.05, 55)])
def test_intervals_cover_the_truth(alpha, share, steps):
    found = studies.coverage(alpha=alpha, share=share, tasks=100, steps=steps, studies=150)
    assert min(covered for covered, _, _ in found.values()) >= 0.9
