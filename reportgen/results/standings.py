"""A verdict as it is shown, of a model or of its answer. Two kinds of pass must not read as a plain one."""

# Best first.
VERDICT_WORDS = {
    "firm": "Firm answer",
    "pass": "Sound",
    "thin": "Sound, on few rows",
    "unchecked": "Could not be checked",
    "fragile": "Fragile answer",
    "warn": "Use with care",
    "unanswerable": "Cannot be answered",
    "fail": "Do not rely on this yet",
    "error": "Could not be fitted",
}


def urgency(standing: str) -> int:
    return [*VERDICT_WORDS].index(standing)
