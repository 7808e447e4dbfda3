"""From a fit to the verdict of each check, with the causes told from their symptoms."""

from dataclasses import replace

from reportgen.data.table import ModelInput
from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import FaultSet, RowsLeftOut, every, only
from reportgen.diagnosis.finding import Finding, skipped
from reportgen.diagnosis.kind import Kinds
from reportgen.diagnosis.sampling import working_problems
from reportgen.diagnosis.score import Scorer
from reportgen.diagnosis.search import Search
from reportgen.models.fit import Fit
from reportgen.results.checks import STANDARD_CHECKS, Check

FEWEST_DF = 4  # with fewer residual degrees of freedom, the residuals' pattern is set by the design


def diagnose_fit(fit: Fit, model: ModelInput, kinds: Kinds, like: Diagnosis | None = None) -> Diagnosis:
    """`like` is the diagnosis of the same weighted rows, whose refits need not be made again."""
    kinds = kinds.of(fit)
    if fit.exact or fit.df_resid + fit.rank - fit.data.basis.rank < FEWEST_DF:
        reason = (
            "The fit is exact, so there are no errors to judge." if fit.exact else "There are too few rows to judge."
        )
        found = {each.name: each for kind in kinds for each in kind.design_findings(fit, model)}
        return Diagnosis(fit, model, {name: skipped(name, reason) for name in kinds.checks} | found)
    if like and like.evidence:
        searched, whole = like.evidence.searched, like.evidence.scorer
    else:
        sampled, every_row = working_problems(fit)
        searched = Scorer(sampled, kinds)
        whole = searched if every_row is sampled else Scorer(every_row, kinds)
    search = Search(searched, fit.sample.spec, kinds)
    while True:
        evidence = Evidence(fit, model, search, whole, search.on_every_row(search.best, whole))
        findings: dict[str, Finding] | None = kinds.judge(evidence)
        for kind in kinds:
            findings = findings and kind.reassigned(evidence, findings, kinds)
        if findings:
            return Diagnosis(fit, model, {name: _for_focus(each, fit) for name, each in findings.items()}, evidence)
        search.ends.pop(0)


def _for_focus(finding: Finding, fit: Fit) -> Finding:
    """A misfit among the controls fails the model only if mending it changes the answer, which the refit will show."""
    focus, check = set(fit.sample.spec.focus), finding.check
    if focus and check.verdict == "fail" and not finding.always_fails and focus.isdisjoint(check.variables):
        return replace(finding, check=replace(check, verdict="warn"))
    return finding


def reported_checks(diagnosis: Diagnosis, kinds: Kinds) -> dict[str, Check]:
    """The standard ones, skipped where they do not apply, and those of the model's own kind."""
    unfit = Check("skipped", "Not checked", "It does not apply to this kind of model.", applies=False)
    checks = dict.fromkeys(STANDARD_CHECKS, unfit) | _with_symptoms(diagnosis, kinds.of(diagnosis.fit))
    for kind in kinds.of(diagnosis.fit):
        checks |= {spec.name: kind.completed(spec.name, checks[spec.name], diagnosis) for spec in kind.checks}
    for kind in kinds.of(diagnosis.fit):
        checks |= kind.remarks(checks, diagnosis)
    specs = kinds.checks
    return {name: replace(check, title=specs[name].title, fault=specs[name].fault) for name, check in checks.items()}


def _with_symptoms(diagnosis: Diagnosis, kinds: Kinds) -> dict[str, Check]:
    """A symptom is a check that the model fails as it stands, and passes once a cause is mended."""
    checks = {name: finding.check for name, finding in diagnosis.findings.items()}
    causes = [name for name in diagnosis.causes if diagnosis.findings[name].faults]
    if diagnosis.evidence is None or not causes:
        return checks
    search = diagnosis.evidence.search
    blamed = {name: _as_searched(search, diagnosis.findings[name].faults) for name in causes}
    handled = search.best.difference(*blamed.values())
    for name in kinds.showing(search, handled):
        if checks[name].verdict == "pass" and not checks[name].pattern:
            cures = (cause for cause in causes if name not in kinds.showing(search, handled | blamed[cause]))
            cause, (headline, looks) = next(cures, causes[0]), kinds.checks[name].symptom
            summary = f"{looks}, but no longer once {kinds.checks[cause].mended}."
            checks[name] = replace(
                checks[name], verdict="warn", headline=headline, summary=summary, explained_by=cause, low_power=False
            )
    return checks


def _as_searched(search: Search, faults: FaultSet) -> FaultSet:
    """Rows are numbered differently in a sample."""
    rows = every(search.best, RowsLeftOut) if only(faults, RowsLeftOut) else []
    return (faults & search.best).union(rows)
