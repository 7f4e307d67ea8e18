"""The `unshade` command, and the terminal output and options that all four commands share."""

from unshade.cli import decompose, edit
from unshade.cli.terminal import App

app = App("Split photographs into reflectance and shading, and edit with the layers.")
for command in (decompose.decompose, edit.delight, edit.retexture, edit.swap):
    app.command()(command)
