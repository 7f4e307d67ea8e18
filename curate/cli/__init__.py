"""The `curate` command. Each subcommand imports what it needs when it runs, so that starting is quick."""

from curate.cli import check, decide, reflectance, show, store
from unshade.cli.terminal import App

app = App("Check scenes, decide which to keep, and look after the store.")

app.command()(check.check)
app.command("list")(show.list_scenes)
app.command()(show.show)
app.command()(check.review)
app.command()(decide.accept)
app.command()(decide.reject)
app.command()(check.fix)
app.command()(decide.undo)
app.command()(decide.redo)
app.command()(decide.tag)
app.command()(decide.note)
app.command()(decide.split)
app.command()(show.stats)
app.command()(reflectance.reflectance)
app.command()(store.export)
app.command()(store.verify)
app.command()(store.recover)
app.command()(store.merge)
