"""Screen a prompt quickly. Most prompts name no vendor, and the hook loads no rules for those."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from delegate.config import Routes


_EDGE_CHARACTERS = 4000  # a request comes before or after what was pasted
_FULL_WIDTH_OFFSET = ord("Ａ") - ord("A")
_PLAIN_FORMS = {code + _FULL_WIDTH_OFFSET: code for code in range(ord("!"), ord("~") + 1)} | {ord("’"): ord("'")}
_TO_PARTICLES = ("한테", "한태", "에게")
_SHORTEST_CORRECTED_NAME = 6  # in letters or jamo. A typo in a shorter one makes another word: codex, codec
_REAL_WORDS = ("openapi",)  # one typo from a name


def screen(prompt: str, routes: Routes) -> str:
    """Return the part of the prompt that may contain a request, with names corrected, or "" if it names nobody."""
    text = "\n".join(prompt.split("```")[::2])  # without its code blocks
    if len(text) > 2 * _EDGE_CHARACTERS:
        text = f"{text[:_EDGE_CHARACTERS]}\n{text[-_EDGE_CHARACTERS:]}"
    if not text.isascii():
        from unicodedata import normalize

        text = normalize("NFC", text).translate(_PLAIN_FORMS)
    names = [name for vendor in routes["vendors"] for name in vendor_names(vendor, routes)]
    text = _with_names_corrected(text, names)
    names += [name for model_id, model in routes["models"].items() for name in (model_id, *model["names"])]
    names += routes["outsiders"] + routes["second_opinions"] + routes["outsourcing"] + routes["both"]
    letters = squeeze(text)
    return text if any(squeeze(name) in letters for name in names) else ""


def vendor_names(vendor: str, routes: Routes) -> list[str]:
    return [vendor, *routes["vendors"][vendor]["names"]]


def squeeze(text: str) -> str:
    """Return the text in lower case, without spaces, hyphens and underscores."""
    return "".join(text.lower().replace("-", " ").replace("_", " ").split())


def _with_names_corrected(text: str, names: list[str]) -> str:
    spellings = {name: _letters(squeeze(name)) for name in names if name.isascii() or not text.isascii()}
    long_names = {name: letters for name, letters in spellings.items() if len(letters) >= _SHORTEST_CORRECTED_NAME}
    for word in dict.fromkeys(map(_possible_name, text.split())):
        typed = _letters(word.lower())
        if typed in spellings.values() or typed in _REAL_WORDS:
            continue
        for name, letters in long_names.items():
            if _is_typo(typed, letters):
                text = _replace_word(text, word, name)
                break
    return text


def _possible_name(word: str) -> str:
    """Return a word that may be a name. A Korean one must be addressed, since many are one typo away from a name."""
    for particle in _TO_PARTICLES:
        if particle in word:
            return word.partition(particle)[0]
    return word.strip("@.,:?!") if word.isascii() else ""


def _letters(word: str) -> str:
    """Return the word with its Hangul syllables taken apart, so that a wrong key is one wrong letter."""
    if word.isascii():
        return word
    from unicodedata import normalize

    return normalize("NFD", word)


def _is_typo(typed: str, name: str) -> bool:
    """Return whether one letter after the first is wrong, dropped or added, or two are swapped."""
    if typed[:1] != name[0] or abs(len(typed) - len(name)) > 1:
        return False
    for index in range(1, len(name) + 1):
        head, letter, tail = name[:index], name[index : index + 1], name[index + 1 :]
        wrong = head + typed[index : index + 1] + tail
        dropped = head + tail
        added = head + typed[index : index + 1] + letter + tail
        swapped = head + tail[:1] + letter + tail[1:]
        if typed in (wrong, dropped, added, swapped):
            return True
    return False


def _replace_word(text: str, word: str, name: str) -> str:
    import re

    return re.sub(rf"(?<!\w){re.escape(word)}(?![A-Za-z])", lambda _: name, text)
