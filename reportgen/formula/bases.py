"""Orthogonal polynomials and B-splines, equal to R's poly() and bs(). Each basis has a row for each function."""

import numpy as np

from reportgen.core.arrays import Floats


def poly_recurrence(x: Floats, degree: int) -> Floats:
    """The shift and the norm of each step of the three-term recurrence, after the constant's own."""
    steps = np.zeros((degree + 1, 2))
    steps[0] = x.mean(), np.sqrt(len(x))
    x = x - steps[0, 0]
    before, last = np.zeros_like(x), np.full_like(x, 1 / steps[0, 1])
    for k in range(1, degree + 1):
        shift = (x * last) @ last
        new = (x - shift) * last - steps[k - 1, 1] * before
        steps[k] = shift, np.linalg.norm(new)
        before, last = last, new / steps[k, 1]
    return steps


def poly_basis(x: Floats, steps: Floats) -> Floats:
    x = x - steps[0, 0]
    basis = np.zeros((len(steps) + 1, len(x)))
    basis[1] = 1 / steps[0, 1]
    for k in range(1, len(steps)):
        basis[k + 1] = ((x - steps[k, 0]) * basis[k] - steps[k - 1, 1] * basis[k - 1]) / steps[k, 1]
    return basis[2:]


def spline_knots(x: Floats, df: int, degree: int) -> Floats:
    """Inner knots at quantiles, between boundary knots that are repeated at the ends of the range."""
    low, *others, high = np.quantile(x, np.linspace(0, 1, df - degree + 2))
    inner = np.array(others)
    # Many ties can put a knot on the boundary, where it would leave an empty piece. R moves it inside like this.
    if (inner > low).any():
        inner[inner == low] += (inner[inner > low].min() - low) / 8
    if (inner < high).any():
        inner[inner == high] -= (high - inner[inner < high].max()) / 8
    return np.concatenate([[low] * (degree + 1), inner, [high] * (degree + 1)])


def spline_basis(x: Floats, knots: Floats, degree: int) -> Floats:
    """By de Boor's recurrence, without the first function. Past the range the end pieces carry on."""
    pieces = np.flatnonzero(np.diff(knots) > 0)
    piece = np.clip(np.searchsorted(knots, x, side="right") - 1, pieces[0], pieces[-1])
    active = [np.ones_like(x)]
    for order in range(1, degree + 1):
        carried = np.zeros_like(x)
        for k in range(order):
            left, right = knots[piece + k + 1 - order], knots[piece + k + 1]
            share = active[k] / (right - left)
            active[k], carried = carried + (right - x) * share, (x - left) * share
        active.append(carried)
    basis = np.zeros((len(knots) - degree - 1, len(x)))
    cases = np.arange(len(x))
    for k, values in enumerate(active):
        basis[piece - degree + k, cases] = values
    return basis[1:]
