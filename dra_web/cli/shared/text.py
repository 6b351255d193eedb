"""Users' text, made safe for a terminal."""


def printable(text: str) -> str:
    """Spells out control characters, so that a name cannot move the cursor or retitle the window."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
