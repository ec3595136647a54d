"""Lengths as the platforms count them, in UTF-16 units: an emoji takes two."""


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf16_clip(text: str, limit: int) -> str:
    if utf16_length(text) <= limit:
        return text
    units = text.encode("utf-16-le", "ignore")[: 2 * (limit - 1)]
    return units.decode("utf-16-le", "ignore").rstrip() + "…"
