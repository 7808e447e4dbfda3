"""The wrong scale is no check of its own. It is reported as the plainest thing that it causes."""

from collections.abc import Mapping
from dataclasses import replace

from reportgen.checks import linearity
from reportgen.checks.catalog import CHECKS, checks_showing
from reportgen.checks.finding import Case, Finding
from reportgen.diagnosis.search import DECISIVE, Search, matters, on_every_row
from reportgen.faults.kinds import FITTED, Account, Rescale, Spread, every, without
from reportgen.results import SEVERITY, CheckName

FAN = Spread("log", FITTED)
PLAINEST: tuple[CheckName, ...] = ("linearity", "homoscedasticity")


def blame_the_scale(
    case: Case, search: Search, rescale: Rescale, findings: Mapping[CheckName, Finding]
) -> dict[CheckName, Finding]:
    base, score = without(search.best, Rescale), case.searched.score
    shown = _faults_of(case, base, search.symptoms(base))
    plain = score(search.plain)
    # A scale that is decisively better has shown that odd-looking rows are not at fault.
    if not any(name in PLAINEST for name in shown) and (not shown or plain > score(search.best) + DECISIVE):
        bent = linearity.bent_scale(case)
        fanned = base - {each for each in every(base, Spread) if each.along == FITTED} | {FAN}
        fans = [fanned] if fanned != base and matters(case.searched.refit(fanned), FAN) else []
        shown = ({"linearity": bent} if bent else _faults_of(case, base, fans)) or shown
    if not shown:
        return {}
    name = next((name for name in shown if name in PLAINEST), next(iter(shown)))
    worst = max(shown.values(), key=lambda each: (SEVERITY[each.check.verdict], each is shown[name])).check
    scale = "a log scale" if rescale.power == 0 else "a different scale"
    eases = "eases" if SEVERITY[findings[name].check.verdict] else "goes away"
    check = replace(
        shown[name].check,
        verdict=worst.verdict,
        summary=f"{shown[name].check.summary} This {eases} when {case.response} is put on {scale}.",
        consequence=worst.consequence,
    )
    blamed = Finding(check, findings[name].faults | {rescale}, findings[name].weight, shown[name].rows)
    left = [other for other in PLAINEST if other != name and findings[other].check.pattern]
    return {other: _as_plotted(case, search, other, findings[other]) for other in left} | {name: blamed}


def _as_plotted(case: Case, search: Search, name: CheckName, finding: Finding) -> Finding:
    """A fault that is left on the better scale, told as it shows on the model's own, if it does."""
    seen = CHECKS[name](replace(case, account=on_every_row(search.plain, case.searched, case.trials))).check
    return replace(finding, check=seen) if SEVERITY[seen.verdict] else Finding(replace(seen, hint=False))


def _faults_of(case: Case, base: Account, symptoms: list[Account]) -> dict[CheckName, Finding]:
    shown: dict[CheckName, Finding] = {}
    for symptom in symptoms:
        account = on_every_row(symptom, case.searched, case.trials)
        for name in checks_showing(symptom, base):
            finding = CHECKS[name](replace(case, account=account))
            if SEVERITY[finding.check.verdict]:
                shown.setdefault(name, finding)
    return shown
