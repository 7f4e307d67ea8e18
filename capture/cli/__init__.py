"""The `capture` command."""

from capture.cli.importing import import_command
from capture.cli.shooting import doctor, scene
from unshade.cli.terminal import App

app = App("Shoot sets of one still scene under several lights, or import them.")
app.command()(scene)
app.command()(doctor)
app.command("import")(import_command)
