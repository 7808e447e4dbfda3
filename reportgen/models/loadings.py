"""How the columns of a design go together."""

import numpy as np

from reportgen.core.arrays import Floats
from reportgen.models.fit import Fit


def centred_loadings(fit: Fit) -> Floats:
    """Unit vectors for the design's columns, about their means, whose inner products are their correlations."""
    basis = fit.data.basis
    loadings = basis.loadings
    if not fit.sample.intercept:
        constant = basis.q.T @ fit.data.weigh(np.ones(len(basis.q)))
        total = len(basis.q) if fit.sample.weights is None else fit.sample.weights.sum()
        direction = np.append(constant, np.sqrt(max(total - constant @ constant, 0))) / np.sqrt(total)
        loadings = np.vstack([loadings, np.zeros(loadings.shape[1])])
        loadings = loadings - np.outer(direction, direction @ loadings)
    lengths: Floats = np.maximum(np.linalg.norm(loadings, axis=0), 1e-300)
    return loadings / lengths
