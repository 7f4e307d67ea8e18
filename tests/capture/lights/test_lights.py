import os
import select
import sys
import time

import pytest

from capture.lights.rig import Rig, load_rig
from capture.lights.switching import switched_lights
from unshade.errors import UnshadeError

TWO_LAMPS = "# A desk\nlightings = [[1], [2], [1, 2]]\nsettle = 0\n"


@pytest.fixture
def arduino():
    """The path of a serial port, and a function that returns what was sent to it."""
    board, port = os.openpty()

    def heard():
        text = b""
        while select.select([board], [], [], 0.1)[0]:
            text += os.read(board, 1000)
        return text

    yield os.ttyname(port), heard
    os.close(board)
    os.close(port)


def test_a_serial_line_hears_each_combination_and_then_off(arduino):
    port, heard = arduino
    with switched_lights(Rig(lightings=[[1], [2], [1, 2]], serial=port, boot=0, settle=0)) as switch:
        for light in (1, 2, 3):
            switch(light)
    assert heard() == b"0\n1\n2\n1 2\n0\n"


@pytest.mark.parametrize("exit", [KeyboardInterrupt, OSError])
def test_a_command_is_given_the_number_and_lights_go_off_on_any_exit(tmp_path, exit):
    log = tmp_path / "a log; $HOME"
    rig = Rig(command=["sh", "-c", 'echo "$@" >> "$0"', str(log)], settle=0)
    with pytest.raises(exit), switched_lights(rig) as switch:
        switch(3)
        raise exit
    assert log.read_text() == "0\n3\n0\n"


def test_the_settle_time_passes_after_the_switch(monkeypatch, arduino):
    port, heard = arduino
    with switched_lights(Rig(serial=port, boot=0, settle=1.5)) as switch:
        waits = []
        monkeypatch.setattr(time, "sleep", lambda seconds: waits.append((seconds, heard())))
        switch(2)
        monkeypatch.undo()
    assert waits == [(1.5, b"0\n2\n")]


@pytest.mark.parametrize(
    ("rig", "words"),
    [
        (Rig(command=["no-such-relay"]), "`no-such-relay 0` did not run"),
        (Rig(command=[sys.executable, "-c", "exit(3)"]), "failed with status 3"),
        (Rig(serial="no-such-port"), "cannot open the lights at no-such-port"),
    ],
)
def test_lights_that_do_not_answer_are_refused_before_any_shot(rig, words):
    with pytest.raises(UnshadeError, match=words), switched_lights(rig):
        pytest.fail("the shoot began")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TWO_LAMPS,
        *(TWO_LAMPS.replace(*pair) for pair in [("\n", "\r\n"), (" ", "\xa0"), ("0", "'0'")]),
    ],
)
def test_two_lamps_give_three_lightings_however_the_file_was_saved(tmp_path, text):
    (tmp_path / "rig.toml").write_bytes(text.encode())
    rig = load_rig(tmp_path / "rig.toml", command="relay --name 'left bank'", settle=None)
    assert [rig.lamps(light) for light in range(4)] == [[], [1], [2], [1, 2]]
    assert (rig.command, rig.settle) == (["relay", "--name", "left bank"], 0)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"setle = 1", "setle is not a known setting"),
        (b"", "is empty"),
        (b"settle = -1", "settle must be at least 0"),
        (b"settle = nan", "settle must be"),
        (b"settle = 0,5", "not valid TOML.*line 1"),
        (b"lightings = [[1], [2]]", "at least 3"),
        (b"lightings = [[1], [0], [2]]", "lightings.* must be more than 0"),
        (b"lightings = [[1], [1, 2], [2, 1]]", "the same lamps"),
        (b"command = 'a'\nserial = 'b'", "not both"),
        (b'command = "relay \'open"', "no closing quotation"),
        (TWO_LAMPS.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_rig_is_refused_in_one_line_that_names_the_fault(tmp_path, content, words):
    (tmp_path / "rig.toml").write_bytes(content)
    with pytest.raises(UnshadeError, match=rf"(?i)^\S+rig\.toml.*{words}.*\Z"):
        load_rig(tmp_path / "rig.toml")
