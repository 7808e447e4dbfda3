"""Domain names as they travel."""


def ascii_domain(name: str) -> str:
    """In punycode, or UnicodeError. Python's own codec follows IDNA 2003, and sends straße.de's mail to strasse.de."""
    if name.isascii():
        return name
    import idna

    return idna.encode(name, uts46=True).decode()
