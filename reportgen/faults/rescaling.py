"""The search for a scale on which the model holds."""

from reportgen.faults.kinds import Account, Rescale, without
from reportgen.faults.problem import Problem
from reportgen.faults.score import deviance, rescale_price
from reportgen.faults.trials import Trials
from reportgen.formula.syntax import quote

POWERS = (0.5, 1 / 3, -0.5, -1.0, 2.0)
WORTH_LOGGING = 1.3  # largest over smallest: in a narrower range a log is nearly a straight line
FEW_VALUES = 7  # a predictor with no more, such as a number of rooms, is left as it is
SKEWED = 2.0  # the upper half of the range, from the median, over the lower


def response_shift(problem: Problem) -> float | None:
    """What to add before taking the response's log; None if it should be left on its scale."""
    sample = problem.sample
    variables, least = sample.response.variables, float(sample.y.min())
    if least < 0 or sample.binary or sample.weights is not None or sample.response.text != quote(variables[0]):
        return None
    if not problem.data.has_constant:  # the fit on a log scale would depend on the response's units
        return None
    if least > 0:
        return 0.0
    smallest = float(sample.y[sample.y > 0].min())
    return 1.0 if (problem.y == problem.y.round()).all() and smallest < 10 else float(f"{smallest / 2:.1g}")


def loggable(problem: Problem, *, skewed: bool) -> tuple[str, ...]:
    return tuple(
        name
        for name, x in problem.predictors.items()
        if x.plain and x.distinct > FEW_VALUES and 0 < WORTH_LOGGING * x.smallest < x.quantile(1)
        if not skewed or x.quantile(1) - x.quantile(0.5) > SKEWED * (x.quantile(0.5) - x.smallest)
    )


def rescalings(trials: Trials, account: Account) -> list[Account]:
    """The account on each scale worth trying, best first: logs of the response, and then any power that beats them."""
    problem, shift = trials.problem, response_shift(trials.problem)
    if shift is None:
        return []
    base = without(account, Rescale)

    def cost(rescale: Rescale) -> float:
        return deviance(trials.refit(base | {rescale})) + rescale_price(problem, rescale)

    choices = dict.fromkeys([(), loggable(problem, skewed=True), loggable(problem, skewed=False)])
    logs = sorted((Rescale(0, shift, logged) for logged in choices), key=cost)
    best = min((Rescale(power, shift) for power in POWERS), key=cost)
    return [base | {rescale} for rescale in ([best, *logs] if cost(best) < cost(logs[0]) else logs)]
