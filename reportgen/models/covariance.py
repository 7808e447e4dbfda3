"""The covariance of a fit's coordinates, by the kind of standard errors that the model asks for."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.core.arrays import Floats
from reportgen.core.errors import ModelError
from reportgen.core.wording import count
from reportgen.formula.sample import Sample
from reportgen.models.cluster_errors import clustered
from reportgen.models.estimate import EXACT_LEVERAGE, Covariance, Estimate, with_groups
from reportgen.models.sequence import timeline


def covariance(sample: Sample, estimate: Estimate, leverage: Floats) -> Covariance:
    if (unbiased := estimate.unbiased) is not None:
        # A biased fit's error is that of the unbiased one, and the gap between the two.
        found = covariance(sample, unbiased, unbiased.leverage())
        gap = unbiased.q.T @ (estimate.errors - unbiased.errors)
        label = f"{found.label}, widened to allow for the fit’s bias"
        return replace(found, matrix=found.matrix + np.outer(gap, gap), label=label)
    n, rank = len(leverage), _parameters(estimate)
    kind = sample.spec.error_kind
    if np.isnan(estimate.covariance).any():
        return Covariance(estimate.to_basis, estimate.covariance, n - rank, "It gives no standard errors or intervals")
    if kind == "classical" or not rank:
        return Covariance(
            estimate.to_basis, estimate.covariance, n - rank, estimate.errors_label, own_df=estimate.own_df
        )
    if sample.spec.cluster_errors:
        middle = clustered(sample, estimate, leverage)
    elif sample.spec.serial_errors:
        middle = _newey_west(sample, estimate)
    else:
        leverage = with_groups(leverage, estimate) if sample.absorbs else leverage
        matrix, label = (
            estimate.gram(own_spreads(estimate.scores, leverage, kind, rank)),
            f"Standard errors robust to unequal spread ({kind})",
        )
        own_df = estimate.own_df if sample.mixed else None
        middle = Covariance(estimate.to_basis, matrix, n - rank, label, own_df=own_df)
    if estimate.bread is None:
        return middle
    return replace(middle, matrix=estimate.bread @ middle.matrix @ estimate.bread)


def _parameters(estimate: Estimate) -> int:
    return int(estimate.to_basis.shape[1]) + (estimate.groups.sweep.spent if estimate.groups else 0)


def own_spreads(scores: Floats, leverage: Floats, kind: str, parameters: int = 0) -> Floats:
    """What each row's score says of its spread, by the rule of HC0 to HC3."""
    if kind == "HC1":
        scores = scores * np.sqrt(len(scores) / (len(scores) - parameters))
    elif kind != "HC0":
        scores = scores / np.maximum(1 - leverage, 1 - EXACT_LEVERAGE) ** (0.5 if kind == "HC2" else 1)
    # A row that is fitted exactly shows nothing of its own spread, so it is given the others'.
    return np.where(leverage > EXACT_LEVERAGE, np.sqrt(np.mean(scores**2)), scores)


def default_lags(n: int) -> int:
    """Newey and West's rule of thumb."""
    return int(4 * (n / 100) ** (2 / 9))


def _newey_west(sample: Sample, estimate: Estimate) -> Covariance:
    """Rows that share a time are summed, as Driscoll and Kraay do, since none of them comes before another."""
    (n, rank), time = estimate.q.shape, timeline(sample)
    scores, follows = estimate.q[time.index] * estimate.scores[time.index, None], time.follows
    df = n - _parameters(estimate)
    scale = n / df
    if time.tied.any():
        scores, follows = np.add.reduceat(scores, np.flatnonzero(np.r_[True, ~time.tied])), follows[~time.tied]
        df, scale = min(df, len(scores) - 1), max(scale, len(scores) / max(len(scores) - 1, 1))
    fixed_b, lags = sample.spec.errors == "HAC_fixed_b", sample.spec.lags
    longest = int(np.diff(np.flatnonzero(np.r_[True, ~follows, True])).max())
    if lags is None:
        # With critical values that allow for their noise, more lags pay (Lazarus, Lewis, Stock and Watson, 2018).
        lags = min(math.ceil(1.3 * math.sqrt(len(scores))), longest) - 1 if fixed_b else default_lags(len(scores))
    if lags >= len(scores) or not df:
        steps = count(len(scores), "value")
        raise ModelError(f'lags is {lags:,}, but "{sample.spec.order}" has only {steps} here. Use fewer lags.')
    # Bartlett's weights are those of sums over a moving window, so the cost does not grow with the lags.
    matrix = np.zeros((rank, rank))
    for series in np.split(scores, np.flatnonzero(~follows) + 1):
        totals = np.cumsum(np.pad(series, ((lags + 1, lags), (0, 0))), axis=0)
        windows = totals[lags + 1 :] - totals[: -lags - 1]
        matrix += windows.T @ windows
    summed = ", with the rows of each time summed" if time.tied.any() else ""
    label = f"Standard errors robust to serial correlation (Newey-West, {count(lags, 'lag')}{summed})"
    if fixed_b:
        df, label = min(df, _fixed_b_df((lags + 1) / len(scores))), f"{label}, with fixed-b critical values"
    return Covariance(estimate.to_basis, matrix / (lags + 1) * scale, df, label)


def _fixed_b_df(share: float) -> float:
    """Of the t distribution that has Kiefer and Vogelsang's (2005) 5% critical value for this share of the series."""
    return float(special.stdtridf(0.975, 1.96 + 2.9694 * share + 0.416 * share**2 - 0.5324 * share**3))
