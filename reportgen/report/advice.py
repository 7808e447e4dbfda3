"""Which remedy page 1 advises, and whether its fitted values can stand beside the model's own."""

from reportgen.results.model import Analysis, Remedy


def helpful_remedy(analysis: Analysis) -> Remedy | None:
    """The best remedy that removes a cause."""
    return next((remedy for remedy in analysis.remedies if set(analysis.causes) - set(remedy.causes_after)), None)


def in_the_same_units(analysis: Analysis, remedy: Remedy) -> bool:
    """A response that cannot be undone is fitted on the formula's scale, which a remedy may change."""
    return remedy.same_scale or analysis.response_variable is not None
