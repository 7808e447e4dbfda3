"""The search for bad rows."""

import numpy as np

from reportgen.core.arrays import Ints
from reportgen.diagnosis.fault import AddedColumns, FaultSet, NewScale, every, only, without
from reportgen.diagnosis.generalised import GeneralisedRefit
from reportgen.diagnosis.score import Scorer
from reportgen.faults.rows.bad_rows import BadRows
from reportgen.faults.rows.damage import GROSS_DISTANCE
from reportgen.faults.rows.masking import Masking
from reportgen.faults.rows.unlikely import propose_unlikely

MOST_GROUPS = 4


def propose(scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
    """The quick candidates: rows far beyond the rest, and those already named, judged again."""
    if isinstance(refit := scorer.refit(fault_set), GeneralisedRefit):
        return propose_unlikely(refit, costly=False)
    if _has_no_outliers(scorer):
        return []
    masking = Masking(scorer.refit(fault_set))
    sets = [masking.confirmed(masking.beyond_gap())]
    if len(bad := masking.refit.bad_rows):
        sets.append(masking.around(np.delete(np.arange(masking.n), bad)))
    return with_rows(masking, sets + _detached_groups(masking)) + _in_place_of_curves(masking)


def _has_no_outliers(scorer: Scorer) -> bool:
    """Every value of a yes or no, or of a rating, is an ordinary one."""
    return scorer.working.sample.binary or scorer.working.sample.rating


def _in_place_of_curves(masking: Masking) -> list[FaultSet]:
    """A curve may be there only to reach a few detached rows."""
    refit, found = masking.refit, []
    for bend in every(refit.fault_set, AddedColumns):
        if len(bend.drivers) == 1 and len(rows := refit.working.drivers[bend.drivers[0]].detached):
            found += [each - {bend} for each in with_rows(masking, [np.union1d(rows, refit.bad_rows)])]
    return found


def _detached_groups(masking: Masking) -> list[Ints]:
    """Rows that stand apart in a predictor, if they stand apart in the response too. A curve is no excuse for them."""
    refit = masking.refit
    groups = _distinct([predictor.detached for predictor in refit.working.predictors.values()])[:MOST_GROUPS]
    bent = {name for bend in every(refit.fault_set, AddedColumns) for name in bend.drivers}
    unjudged = [refit.working.drivers[name].detached for name in sorted(bent)]
    together = [np.unique(np.concatenate(groups))] if groups else []
    both = [np.union1d(rows, refit.bad_rows) for rows in _distinct([*groups, *together, *unjudged])]
    return [*map(masking.confirmed, both), *(np.union1d(rows, refit.bad_rows) for rows in unjudged)]


def propose_masked(scorer: Scorer, fault_set: FaultSet) -> list[FaultSet]:
    """The costly candidates, searched once for each shape of the mean."""
    if isinstance(refit := scorer.refit(fault_set), GeneralisedRefit):
        return propose_unlikely(refit, costly=True)
    if _has_no_outliers(scorer):
        return []
    masking = Masking(scorer.refit(fault_set))
    mean = only(fault_set, NewScale), *every(fault_set, AddedColumns)
    sets = scorer.memory.once(("masked", mean), lambda: masking.searched() + masking.most_influential())
    sets = _distinct([masking.confirmed(rows) for rows in _distinct(sets)])
    return with_rows(masking, sets + [masking.gross_part(rows) for rows in sets if len(rows) > 1])


def with_rows(masking: Masking, sets: list[Ints]) -> list[FaultSet]:
    base = without(masking.refit.fault_set, BadRows)
    return [base | {BadRows(tuple(rows.tolist()))} for rows in _distinct(sets) if masking.plausible(rows)]


def _distinct(sets: list[Ints]) -> list[Ints]:
    return list({rows.tobytes(): rows for rows in sets if len(rows)}.values())


def on_every_row(fault_set: FaultSet, searched: Scorer, whole: Scorer) -> FaultSet:
    """A set found on a sample, with its bad rows sought again among all the rows."""
    base = without(fault_set, BadRows)
    if not whole.working.fit.linear:
        return _unlikely_on_every_row(fault_set, searched, whole)
    if not _has_no_outliers(whole):
        good = np.delete(searched.working.in_sample(np.arange(searched.working.n)), searched.refit(fault_set).bad_rows)
        masking = Masking(whole.refit(base))
        sets = [masking.beyond_gap()]
        # Among heavy tails only a row far beyond the others is a mistake.
        if every(fault_set, BadRows) or not searched.left_in_errors(fault_set):
            sets.append(masking.around(whole.working.place_of(good)))
        offers = with_rows(masking, [masking.confirmed(rows) for rows in sets])
        fault_set = min([base, *offers], key=whole.score) if offers else base
    return fault_set


def _unlikely_on_every_row(fault_set: FaultSet, searched: Scorer, whole: Scorer) -> FaultSet:
    base, offers = without(fault_set, BadRows), []
    if len(found := searched.refit(fault_set).bad_rows):
        places = np.sort(whole.working.place_of(searched.working.in_sample(found)))
        offers.append(base | {BadRows(tuple(places.tolist()))})
    refit = whole.refit(base)
    assert isinstance(refit, GeneralisedRefit)
    if not whole.working.sample.binary and np.abs(refit.surprises).max() > GROSS_DISTANCE + 1:
        offers += propose_unlikely(refit, costly=False)
    return min([base, *offers], key=whole.score) if offers else base
