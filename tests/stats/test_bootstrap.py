import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stats.bootstrap import Share, estimate_rate

shares = st.lists(
    st.builds(
        lambda task, rate, whole: Share(task, rate * whole, whole),
        st.integers(0, 6),
        st.floats(0, 1),
        st.integers(1, 150),
    ),
    min_size=1,
    max_size=20,
)


def rate(shares):
    return estimate_rate(shares, if_empty="nothing")


def width(estimate):
    return estimate.interval[1] - estimate.interval[0]


def test_a_rate_is_pooled():
    estimate = rate([Share("a", 1, 10), Share("b", 29, 90)])
    assert (estimate.value, estimate.n) == (0.3, 100)


@pytest.mark.parametrize("nothing", [[], [Share("a", 0, 0)]])
def test_a_rate_of_nothing_is_undefined_with_a_reason(nothing):
    estimate = rate(nothing)
    assert (estimate.value, estimate.interval, estimate.reason) == (None, None, "nothing")


def test_three_successes_in_three_leave_a_wide_interval():
    assert rate(Share(task, 1) for task in range(3)).interval == pytest.approx((0.464, 1), abs=0.03)


def test_copies_of_a_run_do_not_narrow_the_interval():
    once = [Share(task, task % 2) for task in range(10)]
    assert width(rate(once * 5)) == pytest.approx(width(rate(once)))


@given(shares)
def test_an_interval_has_width_and_holds_its_figure(shares):
    estimate = rate(shares)
    assert 0 <= estimate.interval[0] <= estimate.value <= estimate.interval[1] <= 1
    assert width(estimate) > 0.05


@given(shares, st.randoms())
def test_order_and_cluster_names_change_nothing(shares, random):
    renamed = [share._replace(cluster=-share.cluster) for share in random.sample(shares, len(shares))]
    assert rate(renamed) == rate(shares)


def simulated_study(random, figure, truth, tasks, trials):
    """Tasks differ in difficulty, so the trials of one task are correlated."""
    rates = np.repeat(random.beta(2 * truth, 2 * (1 - truth), tasks), trials)
    sizes = {"solved": (1, 2), "subgoals_completed": (2, 28), "irrelevant_steps": (5, 150)}[figure]
    wholes = random.integers(*sizes, len(rates))
    parts = random.binomial(wholes, rates)
    if figure == "subgoals_completed":
        parts, wholes = parts / wholes, np.ones_like(wholes)
    return map(Share, np.repeat(range(tasks), trials).tolist(), parts.tolist(), wholes.tolist())


def coverage(figure, truth, tasks, trials, studies):
    random = np.random.default_rng(0)
    intervals = [rate(simulated_study(random, figure, truth, tasks, trials)).interval for _ in range(studies)]
    return np.mean([low <= truth <= high for low, high in intervals])


@pytest.mark.parametrize("figure", ["solved", "subgoals_completed", "irrelevant_steps"])
@pytest.mark.parametrize(("truth", "tasks", "trials"), [(0.05, 20, 1), (0.35, 20, 5), (0.75, 5, 1)])
def test_intervals_cover_the_truth(figure, truth, tasks, trials):
    assert coverage(figure, truth, tasks, trials, studies=200) >= 0.92
