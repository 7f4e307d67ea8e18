import pytest

from db import Store


@pytest.fixture
def store(tmp_path):
    with Store.open(tmp_path / "scenes.db", create=True) as store:
        yield store
