"""Steps for errors that move together."""

from reportgen.diagnosis.evidence import Evidence
from reportgen.diagnosis.fault import FaultSet, LinkedErrors, without
from reportgen.diagnosis.step import Step, linked_errors, serial_fit
from reportgen.faults.dependence.serial import Serial
from reportgen.models.sequence import autocorrelation, is_short

STRONG = 0.5  # above this correlation least squares wastes much of the data, so GLS comes first


def steps(evidence: Evidence, faults: FaultSet) -> list[Step]:
    fit = evidence.fit
    errors = [linked_errors(fit, evidence.names)] if fit.method.has_errors else []
    if Serial() not in faults or not fit.least_squares or fit.sample.groupings:
        return errors
    refit = evidence.searched.refit(without(evidence.search.best, LinkedErrors))
    assert refit.noise.time is not None
    rho = autocorrelation(refit.errors, refit.noise.time, 1).size
    first = not evidence.spec.cluster and (abs(rho) >= STRONG or is_short(len(fit.leverage), rho))
    return [*serial_fit(fit), *errors] if first else [*errors, *serial_fit(fit)]
