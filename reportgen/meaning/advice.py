"""Which of the remedies page 1 advises, in words and in its picture."""

from reportgen.results import Analysis, Remedy


def helpful_remedy(analysis: Analysis) -> Remedy | None:
    """The best remedy that removes a cause."""
    return next((remedy for remedy in analysis.remedies if set(analysis.causes) - set(remedy.causes_after)), None)
