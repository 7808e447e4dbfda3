"""All that the diagnosis asks of a kind of fault. Every part but its findings has a default that does nothing."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen.data.table import ModelInput
from reportgen.diagnosis.evidence import Diagnosis, Evidence
from reportgen.diagnosis.fault import FaultSet
from reportgen.diagnosis.finding import CheckSpec, Finding, Needs, merged
from reportgen.diagnosis.score import Scorer
from reportgen.diagnosis.search import Proposing, Search
from reportgen.diagnosis.step import Step
from reportgen.models.fit import Fit
from reportgen.results.checks import STANDARD_CHECKS, Check


@dataclass(frozen=True)
class Plan:
    """Steps to take together."""

    steps: tuple[Step, ...]
    addresses: tuple[str, ...]
    speculative: bool = False  # worth showing only if it mends a fault as it stands
    indirect: bool = False  # it treats the signs, and not the cause that the diagnosis names


@dataclass(frozen=True)
class Rivals:
    """Other ways to mend what the findings' own steps do."""

    before: Sequence[Plan] = ()  # more publishable than those steps
    after: Sequence[Plan] = ()
    needs: Sequence[tuple[str, list[Step]]] = ()  # by check, in place of the findings' own


class FaultKind(Proposing):
    checks: tuple[CheckSpec, ...] = ()  # those that it brings. It may report to another kind's too

    def applies_to(self, fit: Fit) -> bool:
        return True

    def findings(self, evidence: Evidence) -> Iterable[Finding]:
        """At least one for each of its own checks."""
        return ()

    def design_findings(self, fit: Fit, model: ModelInput) -> Iterable[Finding]:
        """What can be said when the residuals cannot be judged."""
        return ()

    def reassigned(self, evidence: Evidence, findings: dict[str, Finding], kinds: "Kinds") -> dict[str, Finding] | None:
        """The findings, once every kind has reported. None rejects the set of faults, and the next best is judged."""
        return findings

    def showing(self, scorer: Scorer, symptom: FaultSet, name: str) -> str | None:
        """The check that a symptom would fail, if not the one named; None if it is harmless."""
        return name

    def sign_of_wrong_scale(self, evidence: Evidence, kinds: "Kinds") -> dict[str, Finding]:
        """How a better scale, which the set of faults holds, shows on the model's own."""
        return {}

    def needs(self, evidence: Evidence, searched: FaultSet, faults: FaultSet) -> Needs:
        """For its own among some faults of a set that was searched."""
        return []

    def rivals(self, diagnosis: Diagnosis, causes: Sequence[str], kinds: "Kinds") -> Rivals:
        return Rivals()

    def further_plans(self, diagnosis: Diagnosis) -> list[Plan]:
        """To show in any case, after the best remedies."""
        return []

    def completed(self, name: str, check: Check, diagnosis: Diagnosis) -> Check:
        """One of its checks, with the tests and figures that only a reported model needs."""
        return check

    def remarks(self, checks: Mapping[str, Check], diagnosis: Diagnosis) -> Mapping[str, Check]:
        """Any checks that it has something to add to, once all are complete."""
        return {}


class Kinds(tuple[FaultKind, ...]):
    @cached_property
    def checks(self) -> dict[str, CheckSpec]:
        """In the order of results.json."""
        specs = {spec.name: spec for kind in self for spec in kind.checks}
        return {name: specs[name] for name in (*STANDARD_CHECKS, *specs) if name in specs}

    def of(self, fit: Fit) -> "Kinds":
        return Kinds(kind for kind in self if kind.applies_to(fit))

    def judge(self, evidence: Evidence, only: Collection[str] = ()) -> dict[str, Finding]:
        """A finding for every check, or for those named."""
        found = [finding for kind in self for finding in kind.findings(evidence)]
        by_name = {name: [each for each in found if each.name == name] for name in only or self.checks}
        return {name: merged(findings, evidence.weight) for name, findings in by_name.items() if findings}

    def open_in(self, evidence: Evidence, base: FaultSet, symptoms: Iterable[FaultSet]) -> dict[str, Finding]:
        """The faults that these symptoms add to a set."""
        shown: dict[str, Finding] = {}
        for symptom in symptoms:
            judged = self.judge(evidence.under(symptom), evidence.search.checks_showing(symptom, base))
            shown |= {name: finding for name, finding in judged.items() if finding.is_open and name not in shown}
        return shown

    def showing(self, search: Search, fault_set: FaultSet) -> list[str]:
        """The checks that would fail beyond this set."""
        shown = []
        for symptom in search.symptoms(fault_set):
            name: str | None = search.checks_showing(symptom, fault_set)[0]
            for kind in self:
                name = name and kind.showing(search.scorer, symptom, name)
            shown += [name] if name else []
        return shown
