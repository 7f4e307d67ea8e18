"""The `curate` command."""

from curate.commands import checking, deciding, keeping, looking
from unshade.terminal import App

app = App("Check scenes, decide which to keep, and look after the store.")

app.command()(checking.check)
app.command("list")(looking.list_scenes)
app.command()(looking.show)
app.command()(checking.review)
app.command()(deciding.accept)
app.command()(deciding.reject)
app.command()(checking.fix)
app.command()(deciding.undo)
app.command()(deciding.tag)
app.command()(deciding.note)
app.command()(deciding.split)
app.command()(looking.stats)
app.command()(keeping.export)
app.command()(keeping.verify)
app.command()(keeping.merge)
