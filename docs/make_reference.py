"""Print the command reference, from the commands' own help: `make reference`."""

from importlib import import_module

from typer.main import get_command

print("# Commands\n\nGenerated from each command's `--help` by `make reference`.")
for name in ("capture", "curate", "train", "unshade"):
    group = get_command(import_module(f"{name}.cli").app)
    parent = group.context_class(group, info_name=name, terminal_width=100)
    for verb, command in group.commands.items():
        text = command.get_help(command.context_class(command, parent, info_name=verb))
        print(f"\n## {name} {verb}\n\n```text\n{text}\n```")
