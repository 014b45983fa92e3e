import pytest


@pytest.mark.parametrize(
    ("config", "unknown", "nearest"),
    [
        ('[render]\ntarget = ["claude"]\n', "render.target", "render.targets"),
        ("[inbx]\nidle_days = 3\n", "inbx.idle_days", "inbox.idle_days"),
        ("semantic = true\n", "semantic", "search.semantic"),
    ],
)
def test_an_unknown_key_is_named_with_the_nearest_and_stops_nothing(repo, config, unknown, nearest):
    repo.write(".curator/config.toml", config)
    for command in (["learn", "A rule", "--approve"], ["render"]):
        assert f"unknown setting {unknown}. Did you mean {nearest}?" in repo.ok(*command).err
    assert [problem["check"] for problem in repo.run("doctor", "--json").json] == ["setting"]


def test_tables_of_free_names_are_not_unknown_keys(repo):
    repo.write(
        ".curator/config.toml",
        "[keys]\napprove = 'v'\n[outcomes.successes_by_agent]\nx = 5\n[tui]\n",
    )
    assert repo.ok("list").err == ""
