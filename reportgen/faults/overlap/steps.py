"""Steps for predictors that overlap: dropping some, combining them, or principal components."""

from dataclasses import replace

import numpy as np

from reportgen.config.names import Names
from reportgen.core.wording import count, listed
from reportgen.diagnosis.step import Step
from reportgen.faults.overlap.tangle import tangle
from reportgen.formula.sample import MANY_LEVELS, Term
from reportgen.models.fit import Fit
from reportgen.models.loadings import centred_loadings
from reportgen.models.methods.pcr import SMALLEST_EIGENVALUE, principal_directions
from reportgen.results.checks import Check

NO_NEW_TERMS = frozenset(["terms"])  # which would change what a number of components means
CLEAR_P = 0.05
MOST_DROPPED = 20
MOST_COMBINED = 4
ONE_THING = 0.9  # the correlation above which predictors can be taken to measure the same thing


def steps(fit: Fit, names: Names, check: Check) -> list[Step]:
    """A remedy never takes away what the question is about, or what the data clearly show."""
    if not fit.kept.all():
        found = _without_aliased(fit, names, check)
    else:
        guarded = [term for term in fit.sample.terms if _is_guarded(fit, term)]
        found = [_dropped(fit, names, redundant)] if (redundant := _redundant(fit, guarded)) else []
        found += [] if any(term.name in check.terms for term in guarded) else _combined(fit, names)
        found += [] if guarded else _components(fit)
    asked = {term.text for term in fit.sample.terms if not set(term.variables).isdisjoint(fit.sample.spec.focus)}
    return [replace(step, keeps_question=False) for step in found if asked.isdisjoint(step.terms)]


def _is_guarded(fit: Fit, term: Term) -> bool:
    """It is asked about, or is a fixed effect, or it or one of its own powers is clearly significant."""
    own = [j for other in fit.sample.terms if set(term.variables) <= set(other.variables) for j in other.columns]
    asked = not set(term.variables).isdisjoint(fit.sample.spec.focus)
    return (
        asked or len(term.columns) >= MANY_LEVELS or bool((fit.contrast(np.eye(len(fit.beta))[own]).p < CLEAR_P).any())
    )


def more_components(fit: Fit) -> list[Step]:
    used = len(fit.leverage) - fit.df_resid - fit.sample.intercept
    return [Step("pcr", f"keep {used + 1} principal components", {"components": used + 1}, excludes=NO_NEW_TERMS)]


def _called(terms: list[Term], names: Names) -> str:
    return listed([names.together(term.variables) for term in terms], 4)


def _dropped(fit: Fit, names: Names, terms: list[Term]) -> Step:
    """A term goes with its powers and interactions, unless it is only one spelling of a predictor that stays."""
    first = {term.variables: term for term in reversed(fit.sample.terms)}
    gone = [set(term.variables) for term in terms if first[term.variables] == term]
    texts = [t.text for t in fit.sample.terms if t in terms or any(each <= set(t.variables) for each in gone)]
    return Step("drop", f"leave {_called(terms, names)} out of the model", terms=dict.fromkeys(texts, ()))


def _without_aliased(fit: Fit, names: Names, check: Check) -> list[Step]:
    aliased = [term for term in fit.sample.terms if not fit.kept[term.columns].all()]
    choices = [aliased]
    # A factor that loses only some columns holds a coarser one, as stores do regions, and that one is redundant.
    coarser = [term for term in fit.sample.terms if term.name in check.terms and term not in aliased]
    if coarser and any(len(term.factors) == 1 and fit.kept[term.columns].any() for term in aliased):
        choices.insert(0, coarser + [term for term in aliased if not fit.kept[term.columns].any()])
    return [_dropped(fit, names, terms) for terms in choices]


def _redundant(fit: Fit, guarded: list[Term]) -> list[Term]:
    """From each near dependence in turn, the member that the fit misses least."""
    basis, dropped = fit.data.basis, list[Term]()
    explained = basis.q.T @ fit.data.y

    def fit_without(term: Term) -> float:
        columns = np.ones(len(fit.beta), bool)
        for each in (*dropped, term):
            columns[each.columns] = False
        return float(np.sum((explained @ np.linalg.qr(basis.loadings[:, columns])[0]) ** 2))

    while len(dropped) < MOST_DROPPED and (near := tangle(fit, dropped)) and near.terms:
        if not (free := [term for term in near.terms if term not in guarded]):
            break
        dropped.append(max(free[:MOST_COMBINED], key=fit_without))
    return dropped


def _combined(fit: Fit, names: Names) -> list[Step]:
    near, everything = tangle(fit), fit.sample.terms
    terms = [term for term in everything if near and term in near.terms]
    shared = sum(any(set(term.variables) & set(other.variables) for term in terms) for other in everything)
    simple = all(len(term.columns) == 1 and not term.is_factor for term in terms)
    if not simple or shared != len(terms) or not 1 < len(terms) <= MOST_COMBINED:
        return []
    loadings = centred_loadings(fit)[:, [term.columns[0] for term in terms]]
    correlations = loadings[:, 0] @ loadings
    if np.abs(correlations).min() < ONE_THING:
        return []
    signed = (f" {'+' if r > 0 else '-'} scale({term.text})" for r, term in zip(correlations, terms, strict=True))
    index = f"I({''.join(signed)[3:]})"
    words = f"combine {_called(terms, names)} into one index"
    return [Step("combine", words, terms=dict.fromkeys((term.text for term in terms), (index,)), intricacy=3)]


def _components(fit: Fit) -> list[Step]:
    variances = principal_directions(fit.data.basis, intercept=fit.sample.intercept)[1]
    kept = min(int((variances >= SMALLEST_EIGENVALUE).sum()), len(variances) - 1)
    words = f"fit on {count(kept, 'principal component')} of the predictors"
    return (
        [Step("pcr", words, {"method": "pcr", "components": kept}, excludes=NO_NEW_TERMS, intricacy=2.5)]
        if fit.least_squares
        else []
    )
