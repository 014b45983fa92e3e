from datetime import timedelta

from curator_tui.model import times
from tests.support import days_ago


def test_items_come_in_order_of_urgency_and_say_why(repo):
    repo.load({"lane": "thread", "text": "Idle", "updated": days_ago(8)})
    repo.ok("note", "done", "Finished")
    repo.ok("remember", "A fact")
    repo.ok("outcome", "Upgrade", "--failure", "--error", "Webhooks broke")
    repo.ok("note", "followup", "Later")
    repo.ok("note", "surprise", "Odd")
    repo.ok("learn", "A rule")
    repo.ok("note", "dispute", "Disagree")
    repo.ok("outcome", "Fine", "--success")
    repo.ok("thread", "open", "Fresh")
    items = repo.json("inbox")
    assert [item["reason"] for item in items] == [
        *("dispute", "proposed", "surprise", "followup"),
        *("failed", "stale-thread", "unverified", "done"),
    ]
    assert all({"id", "related", "detail"} <= item.keys() for item in items)
    assert "Webhooks broke" in items[4]["detail"]
    assert "8 days" in items[5]["detail"]
    assert "A fact" not in repo.ok("inbox").out
    assert "A fact" in repo.ok("inbox", "--all").out


def test_the_idle_time_is_configurable_and_a_note_wakes_a_thread(repo):
    repo.load({"id": "aaaa0001", "lane": "thread", "text": "Quiet", "created": days_ago(3)})
    assert repo.json("inbox") == []
    repo.replace(".curator/config.toml", "idle_days = 7", "idle_days = 2")
    assert [item["id"] for item in repo.json("inbox")] == ["aaaa0001"]
    repo.ok("thread", "add", "aaaa0001", "Still at it")
    assert repo.json("inbox") == []


def test_a_snoozed_item_returns_on_its_date(repo, monkeypatch):
    note = repo.new("note", "blocked", "Stuck")
    repo.ok("snooze", note, "--until", "3d")
    start = times.now()
    for days, expected in ((2, 0), (3, 1)):
        monkeypatch.setattr(times, "now", lambda days=days: start + timedelta(days=days))
        assert len(repo.json("inbox")) == expected
