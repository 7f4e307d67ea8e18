"""The four commands in turn, as a user runs them, beside modules that share our packages' names."""

import json
import subprocess
import sys

import numpy as np
import pytest

import unshade


def test_shoot_check_train_decompose(run, tmp_path):
    for name in ("train", "db", "capture", "curate"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    shoot = ("capture", "scene", "--lights", 3, "--camera", "virtual", "--yes", "--seed")
    run(*shoot, 1)
    run(*shoot, 2)
    run(*shoot, 7, "bumped", "--accident", "bump")
    statuses = [scene["status"] for scene in json.loads(run("curate", "check", "--json").stdout)]
    assert statuses == ["accepted", "accepted", "review"]
    run("curate", "reject", "bumped")
    assert "virtual" in run("train", "hybrid", "--db", "scenes.db", "--steps", 4, "--out", "run").stdout
    listed = json.loads((tmp_path / "run/snapshot/snapshot.json").read_text())["real"]
    assert [(scene["name"], scene["held_out"]) for scene in listed] == [
        ("virtual-1", False),
        ("virtual-2", True),
    ]

    run("curate", "export", "sets")
    frame = tmp_path / "sets/validation/virtual-2/000.exr"
    assert "000_sheet.png" in run("unshade", "decompose", frame, "--model", "run", "--out", "layers").stdout
    reflectance, shading = (
        unshade.read_image(tmp_path / f"layers/000_{x}.exr") for x in ("reflectance", "shading")
    )
    np.testing.assert_allclose(reflectance * shading, unshade.read_image(frame), atol=1e-5)
    script = "import unshade, sys; unshade.decompose(unshade.read_image(sys.argv[1]))"
    subprocess.run([sys.executable, "-c", script, frame], cwd=tmp_path, check=True)


@pytest.mark.parametrize("package", ["capture", "curate", "train", "unshade"])
def test_a_command_starts_without_the_heavy_libraries(package):
    heavy = {"torch", "numba", "huggingface_hub", "gphoto2"}
    script = f"import sys, {package}.cli; print(*{heavy} & set(sys.modules))"
    assert not subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip()


def test_a_name_cannot_drive_the_terminal(run):
    said = run("unshade", "decompose", "e\x1b[31m[bold]\n.jpg", "--out", "layers", ok=False).stderr
    assert "\x1b" not in said and "[bold]" in said
