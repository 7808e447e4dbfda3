"""Which keys of a model go with its family and its method."""

from collections.abc import Iterator
from typing import get_args

import numpy as np

from reportgen.config.grammar import slots
from reportgen.config.settings import FamilyName, MethodName, ModelSpec
from reportgen.core.errors import ModelError
from reportgen.core.wording import listed
from reportgen.data.table import Table
from reportgen.formula.evaluate import Evaluator
from reportgen.formula.sample import Sample
from reportgen.formula.terms import Formula, parse_formula
from reportgen.models.family import Family, family_named, outcomes_of
from reportgen.models.method import method_named


def broken_model_rules(spec: ModelSpec) -> Iterator[tuple[str, str]]:
    """Each key at fault, and what is wrong with it."""
    method, family = method_named(spec.method), family_named(spec.family)
    if spec.family not in method.families:
        nearest = (
            "`errors: HC3`, and `omit` for rows that are wrong" if method.traits.resists_outliers else "`method: ols`"
        )
        nearest = "`errors: HAC`" if method.traits.allows_for_serial else nearest
        yield "method", f"{spec.method} needs `family: {method.families[0]}`. For {spec.family}, use {nearest}."
    links = [link.name for link in family.links if link.name in method.links]
    if spec.link and links and spec.link not in links:
        yield "link", f"this {spec.family} model takes {listed(links).replace(' and ', ' or ')}."
    if spec.trials and family.traits.response != "chance":
        yield "trials", "needs `family: binomial`. For counts over a time or a population, add offset(log(...))."
    yield from _broken_group_rules(spec, plain=method.traits.plain)
    for key in method.needs:
        if not getattr(spec, key):
            yield "method", f"{spec.method} needs `{key}`. {slots(ModelSpec)[key].key.meaning}"
    for name in get_args(MethodName):
        for key in method_named(name).own_keys:
            if name != spec.method and getattr(spec, key) is not None:
                yield key, f"applies only with `method: {name}`."
    if not method.traits.has_errors and spec.errors not in (None, "classical"):
        yield "errors", f"{spec.method} gives no standard errors. Remove `errors`, or use `method: mm`."


def _broken_group_rules(spec: ModelSpec, *, plain: bool) -> Iterator[tuple[str, str]]:
    formula = parse_formula(spec.formula)
    if formula.random and spec.family not in (None, "gaussian"):
        nearest = "absorb the group, as in y ~ x | group, or " if spec.family == "poisson" else ""
        yield "family", f"random effects need `family: gaussian`. For {spec.family}, {nearest}name it under `cluster`."
    elif formula.absorbed and spec.family not in (None, "gaussian", "poisson"):
        nearest = (
            "`family: poisson` with `cluster`, or " if family_named(spec.family).traits.response != "chance" else ""
        )
        yield "family", f"absorbed effects need gaussian or poisson. Use {nearest}the group as a factor."
    if (formula.random or formula.absorbed) and not plain:
        yield "method", f"{spec.method} takes no absorbed or random effects. Use `cluster`, or the group as a factor."


def default_family(formula: Formula, table: Table) -> FamilyName:
    response = formula.response.within("I")
    text = response.operator == "C" or (response.kind == "name" and table.values[response.word].kind == "text")
    return "binomial" if text else "gaussian"


def refuse_impossible(sample: Sample, family: Family) -> None:
    """A response that the family cannot have."""
    node = sample.recipe.formula.response
    if sample.event and family.traits.response != "chance":
        raise ModelError(f"The response {node.plain} holds text of two levels, which needs `family: binomial`.")
    if family.traits.linear:
        return
    if sample.absorbs:  # Poisson's fit is then the usual one for amounts too
        family = family_named("quasipoisson")
    if len(faulty := np.flatnonzero(family.impossible(outcomes_of(sample)))):
        place = Evaluator(sample.variables, len(sample.y), rows=sample.rows).place(node, faulty)
        raise ModelError(
            f"{node.plain} is impossible for `family: {sample.spec.family}` {place}. It must be {family.allowed}."
        )
    if not np.ptp(sample.y) and sample.y[0] in (0, 1):
        raise ModelError(f"{node.plain} has the same outcome in every trial, so there is nothing to explain.")
