"""Telling a text that adds detail to another from one that changes it."""


def adds_detail(new: str, old: str) -> bool:
    """Whether `new` is `old` with detail added, and nothing in it turned around."""
    new_words, old_words = (
        [word.strip(".,;:!") for word in text.casefold().split()] for text in (new, old)
    )
    rest = iter(new_words)
    holds_old = 3 <= len(old_words) < len(new_words) and all(word in rest for word in old_words)
    turns = {"not", "never", "no", "cannot", "without"}
    added = set(new_words) - set(old_words)
    if not holds_old or added & turns or any(word.endswith("n't") for word in added):
        return False
    return len(new_words) <= 3 * len(old_words)
