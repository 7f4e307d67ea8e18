import pytest
from typer.testing import CliRunner

from capture.cli import app
from tests.capture.rehearsal import renderer_of, stored_render
from unshade.errors import UnshadeError, explain_os_error


@pytest.fixture
def capture(tmp_path, monkeypatch):
    """capture("scene", "desk", keys="...") returns what was printed, with the refusal if one is expected."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("unshade.render.render_scene", renderer_of(stored_render()[0]))
    monkeypatch.setattr("capture.camera.tether.RECONNECT_WAITS", (0, 0))

    def capture(*arguments, keys="", ok=True):
        lines = "".join(key.strip() + "\n" for key in keys)
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], input=lines)
        if not isinstance(result.exception, (UnshadeError, OSError, SystemExit, type(None))):
            raise result.exception
        assert (result.exit_code == 0) == ok, (result.output, result.exception)
        error = result.exception
        return result.output + (explain_os_error(error) if isinstance(error, OSError) else str(error or ""))

    return capture
