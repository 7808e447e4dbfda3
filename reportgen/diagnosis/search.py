"""Finds the set of faults that explains the residuals best.

One greedy path lets its first step swallow the other faults, so each kind of fault gets a start of its own, every step
is tested again after each new one, and the ends compete.
"""

from collections.abc import Sequence

from reportgen.config.settings import ModelSpec
from reportgen.diagnosis.fault import NO_FAULT, Fault, FaultSet, NewScale, every, only
from reportgen.diagnosis.score import Priced, Scorer

MOST_ROUNDS = 10
ROUNDING = 1e-6  # in the score


class Proposing(Priced):
    """What the search asks of a kind of fault."""

    most_offers = 1  # of its proposals that are followed at each step

    def propose(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        """The set with one of its faults added or changed, in each way that shows promise."""
        return []

    def propose_costly(self, scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
        """Asked only when no other proposal helps."""
        return []

    def starts(self, scorer: Scorer) -> list[FaultSet]:
        """Sets to follow even if they are no better than no fault."""
        return []

    def restarts(self, search: "Search") -> list[FaultSet]:
        """Further ends, found from the best so far."""
        return []

    def doubted(self, scorer: Scorer, fault_set: FaultSet, score: float) -> float:
        """The score, made worse where this kind has reason to distrust the set."""
        return score

    def margin(self, scorer: Scorer, richer: FaultSet, plainer: FaultSet) -> float:
        """By which a set must beat one with a fault fewer."""
        return 0

    def on_every_row(self, fault_set: FaultSet, searched: Scorer, whole: Scorer) -> FaultSet:
        """A set that was found on a sample, as it holds for all the rows."""
        return fault_set


class Search:
    def __init__(self, scorer: Scorer, spec: ModelSpec, kinds: Sequence[Proposing]) -> None:
        self.scorer, self.spec, self._kinds = scorer, spec, kinds
        starts = [start for kind in kinds for start in kind.starts(scorer)] + self.improvements(NO_FAULT)
        self.ends = sorted({self.descend(start): None for start in starts or [NO_FAULT]}, key=self.cost)
        if further := [end for kind in kinds for end in kind.restarts(self)]:
            self.ends = sorted(dict.fromkeys([*self.ends, *further]), key=lambda end: (self.cost(end), len(end)))

    @property
    def best(self) -> FaultSet:
        return self.ends[0]

    @property
    def plain(self) -> FaultSet:
        """The best on the model's own scale."""
        return next(end for end in self.ends if not only(end, NewScale))

    def cost(self, fault_set: FaultSet) -> float:
        def doubted() -> float:
            score = self.scorer.score(fault_set)
            for kind in self._kinds:
                score = kind.doubted(self.scorer, fault_set, score)
            return score

        return self.scorer.memory.once(("cost", fault_set), doubted)

    def improvements(self, fault_set: FaultSet, *, costly: bool = False) -> list[FaultSet]:
        """For each kind of fault, the best ways to add or change one that is both real and material."""

        def offers() -> list[FaultSet]:
            found = []
            for kind in self._kinds:
                proposed = (kind.propose_costly if costly else kind.propose)(self.scorer, fault_set)
                better = [offer for offer in proposed if self._improves(offer, fault_set)]
                found += sorted(better, key=self.cost)[: kind.most_offers]
            return found

        return self.scorer.memory.once(("offers", costly, fault_set), offers)

    def descend(self, fault_set: FaultSet) -> FaultSet:
        seen = {fault_set}
        for _ in range(MOST_ROUNDS):
            better = self.improvements(fault_set) or self.improvements(fault_set, costly=True)
            fault_set = self._pruned(min(better, key=self.cost, default=fault_set))
            if fault_set in seen:
                break
            seen.add(fault_set)
        return fault_set

    def symptoms(self, fault_set: FaultSet) -> list[FaultSet]:
        """Each further fault that shows, best first. One that no refit takes out shows as the set itself."""
        found = sorted(self.improvements(fault_set), key=self.cost)
        return [*found, fault_set] if self.scorer.left_in_errors(fault_set) else found

    def checks_showing(self, symptom: FaultSet, beyond: FaultSet) -> tuple[str, ...]:
        """The checks that may report what a symptom adds to a set."""
        fault = only(symptom - beyond, Fault)
        return fault.checks if fault else tuple(filter(None, [self.scorer.left_in_errors(symptom)]))

    def on_every_row(self, fault_set: FaultSet, whole: Scorer) -> FaultSet:
        """A set found on a sample, with its sizes measured among all the rows."""
        if whole is self.scorer:
            return fault_set
        for kind in self._kinds:
            fault_set = kind.on_every_row(fault_set, self.scorer, whole)
        return frozenset(fault for fault in fault_set if whole.matters(fault_set, fault))

    def _improves(self, offer: FaultSet, fault_set: FaultSet) -> bool:
        return (
            self.scorer.score(offer) < self.cost(fault_set) - ROUNDING
            and all(self.scorer.matters(offer, fault) for fault in offer - fault_set)
            and self._earns(offer, fault_set)
        )

    def _earns(self, richer: FaultSet, plainer: FaultSet) -> bool:
        margin = sum(kind.margin(self.scorer, richer, plainer) for kind in self._kinds)
        return self.cost(richer) < self.cost(plainer) - margin - ROUNDING

    def _pruned(self, fault_set: FaultSet) -> FaultSet:
        for fault in every(fault_set, Fault):
            rest = fault_set - {fault}
            if not self.scorer.matters(fault_set, fault) or not self._earns(fault_set, rest):
                return self._pruned(rest)
        return fault_set
