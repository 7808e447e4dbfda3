"""Models side by side."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NestedTest:
    smaller: str
    larger: str
    f: float
    df: tuple[int, int]
    p: float


@dataclass(frozen=True)
class Comparison:
    """Models of one response on the same rows."""

    response_variable: str
    models: tuple[str, ...]  # lowest cross-validated error first
    same_scale: bool  # only then can R² and AIC be set side by side
    nested: tuple[NestedTest, ...]
    summary: str
