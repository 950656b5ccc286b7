"""Simulated studies of two raters, whose true α is known."""

import numpy as np

from stats import agreement
from stats.tally import Block, tally

FIGURES = ["alpha", "kappa", "ac1", "percent_agreement"]


def error_rate(alpha):
    """A rater who errs answers at random, at the classes' own rates. Two such raters have α = (1 − rate)²."""
    return 1 - alpha**0.5


def truths(alpha, share):
    chance = 2 * share * (1 - share)
    differing = (1 - alpha) * chance
    return {"alpha": alpha, "kappa": alpha, "ac1": 1 - differing / (1 - chance), "percent_agreement": 1 - differing}


def study(random, *, alpha, share, tasks, steps):
    """Tasks differ in length, in their share of yes and in how hard they are, and an error lasts up to five steps."""
    sizes = random.integers(5, 2 * steps - 4, tasks) if steps > 1 else np.ones(tasks, int)
    task = np.repeat(np.arange(tasks), sizes)
    truth = random.random(len(task)) < random.beta(10 * share, 10 * (1 - share), tasks)[task]
    rate = error_rate(alpha)
    # How hard a task is differs by rater too; were it shared, their errors would overlap and α would not be as stated.
    hard = random.beta(5 * rate, 5 * (1 - rate), (2, tasks))
    stretch = np.cumsum((np.arange(len(task)) % 5 == 0) | (np.diff(task, prepend=-1) > 0)) - 1
    errs = random.random((2, stretch[-1] + 1))[:, stretch] < hard[:, task]
    guess = random.random((2, stretch[-1] + 1))[:, stretch] < share
    answers = np.where(errs, guess, truth).astype(np.int16)
    return [Block(n, np.arange(2), part) for n, part in enumerate(np.split(answers, sizes.cumsum()[:-1], axis=1))]


def figures(blocks):
    counts = tally(blocks)
    found = agreement.alpha(counts), agreement.kappas(counts)[0, 1], agreement.ac1(counts, offered=2)
    return dict(zip(FIGURES, [*found, agreement.percent_agreement(counts)], strict=True))


def coverage(*, alpha, share, tasks, steps, studies):
    """By figure: the share of its intervals that hold the truth, their median width, and the share undefined."""
    random = np.random.default_rng([0, tasks, steps, round(100 * alpha), round(100 * share)])
    found = [figures(study(random, alpha=alpha, share=share, tasks=tasks, steps=steps)) for _ in range(studies)]
    results = {}
    for name, truth in truths(alpha, share).items():
        low, high = np.array([one[name].interval for one in found if one[name].interval]).T
        results[name] = np.mean((low <= truth) & (truth <= high)), np.median(high - low), 1 - len(low) / studies
    return results
