import pytest

from curator_tui.text.prose import fences, is_negative_heading, without_code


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
        *(
            "Always",
            "Lock avoidance",
            "Notes",
            "Badges",
            "Whenever you commit",
            "When things go wrong",
        ),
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
        "1. ```\n   x\n   ```\n> ~~~\n> y\n> ~~~",
    ],
)
def test_code_is_left_out_and_lines_keep_their_numbers(code):
    text = f"before\n\n{code}\n\nafter"
    assert without_code(text).split() == ["before", "after"]
    assert without_code(text).count("\n") == text.count("\n")


def test_a_fence_gives_its_language_and_code_and_an_unclosed_one_runs_to_the_end():
    text = "```inline``` is prose\n```SH\nls\n```\nprose\n~~~\nrest"
    found = [(f.language, text[f.code_start : f.code_end].strip()) for f in fences(text)]
    assert found == [("sh", "ls"), ("", "rest")]
