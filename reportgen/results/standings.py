"""A verdict as it is shown. Two kinds of pass must not read as a plain one."""

# Best first.
VERDICT_WORDS = {
    "pass": "Sound",
    "thin": "Sound, on few rows",
    "unchecked": "Could not be checked",
    "warn": "Use with care",
    "fail": "Do not rely on this yet",
    "error": "Could not be fitted",
}


def urgency(standing: str) -> int:
    return [*VERDICT_WORDS].index(standing)
