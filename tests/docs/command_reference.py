"""Writes docs/commands.md from the commands' own help: python -m tests.docs.command_reference"""

import click

from statewalk.cli import main
from tests.support import ROOT

PAGE = ROOT / "docs" / "commands.md"
HEAD = """# Commands

<!-- Made from the help texts by: python -m tests.docs.command_reference -->

The exit status is 0 when all is fine, 1 for a finding (a test failed, a gate was missed, or
`check` found an error), 2 when the input or the call is wrong or the disk is full, and 130 after
Ctrl-C. With `--json`, standard output is one JSON object and nothing else; messages go to standard
error. With status 2 the object is `{"error": {...}}`, with `message`, `file`, `line` and `hint`.
"""
OPTIONS_AND_FILES = """## Options and files

An option that the chosen method would ignore is refused, and so is a second value for a flag or key
that takes one.

`--min-coverage` and `--min-score` take a percentage, such as `90%`. They read `90`, `0.9` and
`9/10` as the same, and a bare `1` as 100%. So does `min_coverage=` in Python.

An output replaces only an empty file or one of the kind being written: a suite replaces a suite,
and a report an earlier report. A model replaces a file that reads as a model, but not Markdown with
prose around the diagram. No output may be one of the call's inputs or other outputs, under any name
or link.
"""
COMPLETION = """## Shell completion

With this line in your shell's start-up file, Tab completes commands, flags, their choices and file
names. `statewalk` must be on the `PATH` by then.

```sh
eval "$(_STATEWALK_COMPLETE=bash_source statewalk)"  # ~/.bashrc, bash 4.4 or later
eval "$(_STATEWALK_COMPLETE=zsh_source statewalk)"   # ~/.zshrc, after compinit
_STATEWALK_COMPLETE=fish_source statewalk | source   # ~/.config/fish/completions/statewalk.fish
```
"""


def contexts(parent):
    """A context for every command below this one, in the order of the help."""
    for name in parent.command.list_commands(parent):
        context = click.Context(parent.command.get_command(parent, name), parent, name)
        yield from contexts(context) if isinstance(context.command, click.Group) else [context]


def reference():
    root = click.Context(main, info_name="statewalk", terminal_width=96, help_option_names=[])
    rows, sections = ["| Command | What it does |", "|---|---|"], []
    for context in contexts(root):
        name = context.command_path.removeprefix("statewalk ")
        summary = context.command.get_short_help_str(limit=200)
        rows.append(f"| [`{name}`](#{name.replace(' ', '-')}) | {summary} |")
        sections.append(f"## {name}\n\n```text\n{context.get_help()}\n```\n")
    return "\n".join([HEAD, *rows, "", OPTIONS_AND_FILES, COMPLETION, *sections])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
