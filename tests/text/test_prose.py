import pytest

from curator_tui.text.prose import is_negative_heading, without_code


@pytest.mark.parametrize(
    "heading",
    [
        *("Avoid", "NEVER", "Don’ts", "DON'T", "Do not", "What not to do", "Must not"),
        *("Visual Anti-Patterns", "Common pitfalls", "❌ Wrong", "Forbidden actions", "禁止事項"),
    ],
)
def test_negative_headings(heading):
    assert is_negative_heading(heading)


@pytest.mark.parametrize(
    "heading",
    [
        *("Always", "Notes", "Badges", "Whenever you commit", "When things go wrong"),
        *("Do's and Don'ts", "Do / Don't", "Always & never", "Good vs. bad", ""),
    ],
)
def test_other_headings(heading):
    assert not is_negative_heading(heading)


@pytest.mark.parametrize(
    "code",
    [
        "```sh\nx\n```",
        "~~~\n```\nx\n~~~",
        "````md\n```\nx\n```\n````",
        "- ```\n  x\n  ```",
        "```\r\nx\r\n```\r",
        "    x",
    ],
)
def test_code_is_left_out_and_lines_keep_their_numbers(code):
    text = f"before\n\n{code}\n\nafter"
    assert without_code(text).split() == ["before", "after"]
    assert without_code(text).count("\n") == text.count("\n")
