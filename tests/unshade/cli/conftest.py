from types import SimpleNamespace

import pytest

from unshade.cli import app


@pytest.fixture
def unshade(tmp_path, monkeypatch, capsys):
    """Run the command in tmp_path, in this process, which spares loading torch again."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, ok=True):
        with pytest.raises(SystemExit) as ended:
            app(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert (ended.value.code == 0) == ok, printed
        return SimpleNamespace(out=printed.out.splitlines(), err=printed.err.splitlines())

    return run
