import pytest

from tests.harvest.support import Claude


@pytest.fixture
def claude(repo, homes):
    return Claude(homes["CLAUDE_CONFIG_DIR"], repo.root)
