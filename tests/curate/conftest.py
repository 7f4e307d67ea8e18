import pytest

from curate.cli import app
from tests.curate.day import days_store


@pytest.fixture
def store(tmp_path, tmp_path_factory):
    return days_store(tmp_path, tmp_path_factory)


@pytest.fixture
def curate(store, tmp_path, monkeypatch, capsys):
    """The command, run in this process. Gives what it printed: its errors, if it was to fail."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, ok=True):
        with pytest.raises(SystemExit) as ending:
            app(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert (not ending.value.code) == ok, printed
        return printed.out if ok else printed.err

    return run
