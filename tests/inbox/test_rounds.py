def test_a_round_is_summed_up_and_the_next_marks_what_is_new(repo):
    repo.ok("note", "done", "Refunds shipped")
    repo.ok("outcome", "Add refunds", "--success")
    repo.ok("approve", repo.new("learn", "Log refunds"))
    repo.ok("reject", repo.new("learn", "Skip tests"))
    repo.ok("note", "blocked", "Which currency?")
    before = repo.snapshot()
    repo.ok("round", "finish", "--dry-run")
    assert repo.snapshot() == before
    text = repo.ok("round", "finish").out
    for part in (
        *("# Round 1", "- Refunds shipped (Dev)", "- Succeeded: Add refunds", "Still to render"),
        *("- Approved rule: Log refunds", "(by Dev) was not adopted", "Which currency?"),
        "- codex: about 0 to 18 tokens (+18)",
    ):
        assert part in text
    repo.ok("note", "surprise", "Later")
    items = repo.json("inbox")
    assert [(item["text"], item["new"]) for item in items] == [
        ("Which currency?", False),
        ("Later", True),
    ]
    second = repo.json("round", "finish")
    assert (second["round"], second["done"], second["outcomes"], second["decided"]) == (
        2,
        [],
        [],
        [],
    )


def test_undoing_a_round_opens_it_again(repo):
    note = repo.new("note", "done", "Shipped")
    repo.ok("round", "finish")
    assert repo.status(note) == "resolved"
    repo.ok("undo")
    assert (repo.status(note), repo.json("round", "finish")["round"]) == ("active", 1)
