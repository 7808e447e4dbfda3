"""The verdict in a client's words: how far it can be trusted, and its reason in one line."""

from reportgen.analysis.judgements import finds_no_link, is_handled, standing
from reportgen.core.wording import capitalized, count, listed
from reportgen.results.model import Analysis, Remedy


def sentence(text: str) -> str:
    return capitalized(text if text.endswith((".", "?")) else f"{text}.")


def brief(analysis: Analysis) -> str:
    """A good verdict must not seem to cover a prediction that is flagged."""
    if analysis.predictions and not analysis.causes and (flagged := sum(map(bool, analysis.predictions.flags))):
        return f"{_reason(analysis)} Do not rely on {count(flagged, 'flagged prediction')}."
    return _reason(analysis)


def _reason(analysis: Analysis) -> str:
    checks = analysis.checks
    if analysis.causes:
        return " ".join(sentence(checks[name].headline) for name in analysis.causes)
    match standing("pass", analysis):
        case "unchecked":
            return checks["linearity"].summary
        case "thin":
            return f"No clear fault was found, but with only {count(analysis.fit.n, 'row')} one could be missed."
    if handled := [check.fault for check in checks.values() if is_handled(check)]:
        return f"The checks found {listed(handled)}, but nothing that changes the conclusions."
    if hints := [check.fault for check in checks.values() if check.hint]:
        return f"No clear fault was found, only {'hints' if hints[1:] else 'a hint'} of {listed(hints)}."
    if finds_no_link(analysis):
        return "The checks found no fault that matters, but the model finds no clear link."
    return "The checks found no fault that matters."


def outcome(remedy: Remedy) -> str:
    if not remedy.causes_after:
        return "Refitted that way, the model shows no fault."
    return f"Refitted that way, the model still has {listed(remedy.leaves)}."
