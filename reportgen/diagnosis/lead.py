"""Which fit an answer is taken from: one that keeps the question and its scale, and whose range covers."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from reportgen.core.errors import ConfigError, ModelError
from reportgen.data.table import ModelInput
from reportgen.diagnosis.evidence import Diagnosis
from reportgen.diagnosis.kind import Kinds
from reportgen.diagnosis.step import ROBUST_ERRORS, Step, linked_errors, model_keys
from reportgen.diagnosis.trial import Attempt
from reportgen.formula.syntax import quote
from reportgen.models.fit import Fit
from reportgen.models.fitting import refitted_with

MEAN_BALANCE = 0.1  # a fit whose average is further than this share from the data's cannot give an average effect
NOT_A_MEAN = {"method": "ols", "components": None}


@dataclass(frozen=True)
class Variant:
    """A model's keys, over those that were typed, with their real fit."""

    keys: Mapping[str, object]
    fit: Fit
    steps: tuple[Step, ...] = ()
    carried_back: bool = False

    def changed(self, step: Step, model: ModelInput) -> "Variant | None":
        """None if these rows or the other keys do not allow it."""
        keys = model_keys(self.fit.sample, [step])
        try:
            fit = refitted_with(self.fit, keys, model)
        except (ConfigError, ModelError):
            return None
        kept = tuple(each for each in self.steps if not each.keys or not each.keys.keys() <= keys.keys() | {"order"})
        return replace(self, keys={**self.keys, **keys}, fit=fit, steps=(*kept, step))


def leading(typed: Diagnosis, advised: Attempt | None, kinds: Kinds) -> Variant:
    own = Variant({}, typed.fit)
    if typed.fit.sample.spec.answer == "fitted":
        return _covered(own, typed, kinds, as_fitted=True)
    if advised is None or not all(step.keeps_question for step in advised.steps):
        return _covered(own, typed, kinds)
    variant = Variant(advised.keys, advised.after.fit, tuple(advised.steps))
    if _sets_rows_aside(variant, typed.fit) and not _are_gross_errors(typed, advised):
        variant = _with_all_rows(variant, typed)
    return _covered(on_questions_scale(variant, typed) or own, advised.after, kinds)


def _sets_rows_aside(variant: Variant, typed: Fit) -> bool:
    return "omit" in variant.keys or variant.fit.method.resists_outliers > typed.method.resists_outliers


def _are_gross_errors(typed: Diagnosis, advised: Attempt) -> bool:
    """Not if a skew, a tail or a fan is there too, since the rows may then be only its far end."""
    if typed.has_wild_rows:
        return True
    others = {"normality", "homoscedasticity"} & {*typed.causes, *advised.after.causes}
    same_scale = advised.after.fit.sample.response == typed.fit.sample.response
    return same_scale and not others and any(typed.findings[name].gross for name in typed.causes)


def _with_all_rows(variant: Variant, typed: Diagnosis) -> Variant:
    spec = typed.fit.sample.spec
    kept = tuple(step for step in variant.steps if "omit" not in step.keys and "omit" not in step.excludes)
    kept = tuple(step for step in kept if not variant.fit.method.resists_outliers or "method" not in step.keys)
    undone = {key for step in variant.steps if step not in kept for key in step.keys}
    keys = {key: value for key, value in variant.keys.items() if key not in undone}
    if spec.with_keys(keys).error_kind == "classical":
        keys, kept = {**keys, **ROBUST_ERRORS.keys}, (*kept, ROBUST_ERRORS)
    try:
        return Variant(keys, refitted_with(typed.fit, keys, typed.model), kept)
    except ModelError:
        return Variant({}, typed.fit)


def on_questions_scale(variant: Variant, typed: Diagnosis) -> Variant | None:
    """A fit to a transformed response describes a median. The mean takes a log link and robust errors."""
    fit, sample = variant.fit, typed.fit.sample
    if (
        fit.sample.response == sample.response
        or not fit.linear
        or sample.response.text != quote(sample.response.variables[0])
    ):
        return variant
    terms = fit.sample.spec.formula.partition("~")[2].strip()
    keys = {
        **variant.keys,
        "formula": f"{sample.response.text} ~ {terms}",
        **NOT_A_MEAN,
        "weights": sample.spec.weights,
    }
    if fit.method.allows_for_serial:
        keys |= linked_errors(fit, typed.model.names).keys
    elif fit.sample.spec.error_kind == "classical":
        keys |= ROBUST_ERRORS.keys
    # Gamma is the more precise where errors multiply. The other always balances the total.
    multiplies = sample.y.min() > 0 and fit.sample.response.shape != "sqrt"
    families = ["gamma", "quasipoisson"][not multiplies :]
    if fit.sample.groupings:  # a mixed model has no log link, so there only the remedy's other steps are kept
        families = ["poisson" if fit.sample.absorbs else "gaussian"]
    for family in families:
        with suppress(ConfigError, ModelError):
            mean_fit = refitted_with(fit, {**keys, "family": family}, typed.model)
            if abs(mean_fit.fitted.mean() / mean_fit.sample.y.mean() - 1) < MEAN_BALANCE or family == families[-1]:
                return Variant({**keys, "family": family}, mean_fit, variant.steps, carried_back=True)
    return None


def _covered(variant: Variant, diagnosis: Diagnosis, kinds: Kinds, *, as_fitted: bool = False) -> Variant:
    """With the errors that whatever is left unmended calls for."""
    findings = sorted(diagnosis.findings.values(), key=lambda each: kinds.checks[each.name].mending_order)
    steps = [step for finding in findings for step in finding.covering]
    if as_fitted:  # the estimate must stay, and so must errors that the model never claimed were robust
        claimed = diagnosis.fit.sample.spec.error_kind != "classical" or diagnosis.fit.estimate.runs_narrow
        steps = [step for step in steps if claimed and "method" not in step.keys]
    elif any(each.is_open and not each.minor and kinds.checks[each.name].narrows_ranges for each in findings):
        steps += (
            [ROBUST_ERRORS] if variant.fit.sample.spec.error_kind == "classical" and variant.fit.method.plain else []
        )
    return next(filter(None, (variant.changed(step, diagnosis.model) for step in steps)), variant)
