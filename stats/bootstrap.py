"""Rates with intervals that resample whole clusters, since the runs of one task are not independent."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import fsum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

DRAWS = 4000
SEED = 20_250_616
PRIOR_WEIGHT = 0.5  # With one yes or no a cluster, this gives the Jeffreys interval.


class Share(NamedTuple):
    """What one observation adds to a rate: `part` out of `whole`."""

    cluster: Hashable
    part: float
    whole: int = 1


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval, or the reason why there is none."""

    value: float | None
    interval: tuple[float, float] | None
    n: int
    reason: str = ""


def estimate_rate(shares: Iterable[Share], *, if_empty: str) -> Estimate:
    """Σ part ÷ Σ whole. Neither the order of the shares nor the names of their clusters changes the result."""
    clusters: dict[Hashable, list[Share]] = defaultdict(list)
    for share in shares:
        if share.whole:
            clusters[share.cluster].append(share)
    if not clusters:
        return Estimate(None, None, 0, if_empty)
    totals = [(fsum(one.part for one in members), sum(one.whole for one in members)) for members in clusters.values()]
    n = sum(whole for _, whole in totals)
    value = fsum(part for part, _ in totals) / n
    low, high = np.quantile(_resampled_rates(np.array(totals), n / len(totals)), [0.025, 0.975])
    # Smoothing pulls away from the ends, and would leave an observed 0 or 1 outside its own interval.
    return Estimate(value, (min(float(low), value), max(float(high), value)), n)


def _resampled_rates(totals: NDArray[np.float64], usual_whole: float) -> NDArray[np.float64]:
    """A Bayesian bootstrap, smoothed by half a cluster that is all no and half a cluster that is all yes.

    Without those two, clusters that happen to agree would give an interval of no width.
    """
    distinct, counts = np.unique(totals, axis=0, return_counts=True)  # Equal clusters can share one draw.
    clusters = np.vstack([distinct, [0, usual_whole], [usual_whole, usual_whole]])
    shapes = np.append(counts, [PRIOR_WEIGHT, PRIOR_WEIGHT])
    weights = np.random.default_rng(SEED).standard_gamma(shapes, (DRAWS, len(shapes)))
    sums: NDArray[np.float64] = np.einsum("dc,ck->dk", weights, clusters)
    return sums[:, 0] / sums[:, 1]
