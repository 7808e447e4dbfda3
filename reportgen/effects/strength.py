"""Which predictors matter most, and how their columns go together."""

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.models.fit import Fit
from reportgen.models.loadings import centred_loadings

MOST_CORRELATED = 12


def strongest(fit: Fit) -> list[str]:
    """The formula's columns, by how much the fit would lose without each. Fixed effects come last."""
    basis, columns = fit.data.basis, dict[str, list[int]]()
    for term in fit.sample.terms:
        for name in term.variables:
            columns.setdefault(name, []).extend(j for j in term.columns if fit.kept[j])
    coordinates = (basis.loadings * basis.scale) @ fit.beta

    def loss(name: str) -> tuple[bool, float]:
        directions = np.linalg.qr(basis.transform[columns[name]].T)[0]
        levels = len(fit.sample.variables[name].levels)
        return levels <= MOST_CORRELATED, float(np.sum((coordinates @ directions) ** 2))

    return sorted(columns, key=loss, reverse=True)


def column_spread(fit: Fit) -> tuple[float, ...]:
    sample, basis = fit.sample, fit.data.basis
    if sample.intercept and sample.weights is None:
        return (0.0, *(basis.scale[1:] / np.sqrt(len(sample.y) - 1)).tolist())
    return tuple(float(column.std(ddof=1)) for column in sample.x.T)


def correlations(fit: Fit, first: list[str]) -> tuple[tuple[str, ...], Floats]:
    """Of a few design columns: those of the variables in `first`, as far as there is room."""
    sample, loadings = fit.sample, centred_loadings(fit)
    by_variable = [[j for term in sample.terms if name in term.variables for j in term.columns] for name in first]
    wanted = dict.fromkeys(j for columns in by_variable for j in columns[: MOST_CORRELATED // 2])
    shown = sorted([j for j in wanted if loadings[:, j].any()][:MOST_CORRELATED])
    return tuple(sample.column_names[j] for j in shown), np.clip(loadings[:, shown].T @ loadings[:, shown], -1, 1)
