"""What its own groups add to the prediction for a new case, and to its error."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from reportgen.core.arrays import Floats, Mask
from reportgen.data.table import Column
from reportgen.models.basis import row_products
from reportgen.models.fit import Fit


class OwnGroups(NamedTuple):
    effect: Floats  # NaN for an absorbed level that is new
    se: Floats  # of that, were the coefficients known
    rows: Floats  # the design rows less their groups' usual ones, which is what the coefficients' error acts on
    new: dict[str, Mask]  # by grouping


def own_groups(fit: Fit, cases: Mapping[str, Column], rows: Floats) -> OwnGroups:
    sample, effect, variance, new = fit.sample, np.zeros(len(rows)), np.zeros(len(rows)), {}
    if groups := fit.estimate.groups:
        sweep = groups.sweep
        usual, doubts = (
            sweep.effects(sample.x if sweep.root is None else sample.x * sweep.root[:, None]),
            sweep.doubts(),
        )
        for at, (codes, z) in enumerate(sample.groups_of(cases)):
            new[sample.groupings[at].name] = unknown = np.broadcast_to(codes < 0, len(rows))
            effect += np.where(unknown, 0 if sample.mixed else np.nan, row_products(groups.effects[at][codes], z))
            rows = rows - np.einsum("ij,ijk->ik", z, usual[at][codes]) * ~unknown[:, None]
            own = fit.sigma**2 * np.einsum("ij,ijk,ik->i", z, doubts[at][codes], z)
            variance += np.where(unknown, row_products(z @ groups.covariances[at], z) if sample.mixed else 0, own)
    return OwnGroups(effect, np.sqrt(variance), rows, new)
