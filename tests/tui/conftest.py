import pytest

from tests.support import Repo


@pytest.fixture
def sample(repo, tmp_path):
    repo.ok("demo", "--into", tmp_path / "sample")
    return Repo(tmp_path / "sample")
