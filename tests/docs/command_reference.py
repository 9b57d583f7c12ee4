"""Writes docs/commands.md from the commands' own help: python -m tests.docs.command_reference"""

import inspect
import textwrap
from collections import Counter

import click

from statewalk.cli import main
from tests.support import ROOT

PAGE = ROOT / "docs" / "commands.md"
WIDTH = 96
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
SHARED = """## Shared options

Each command below lists its own options, and then names those of these that it takes.
"""


def contexts(parent):
    """A context for every command below this one, in the order of the help."""
    for name in parent.command.list_commands(parent):
        context = click.Context(parent.command.get_command(parent, name), parent, name)
        yield from contexts(context) if isinstance(context.command, click.Group) else [context]


def options_of(context):
    """Each option's flags and help, by its longest flag."""
    options = (each for each in context.command.params if isinstance(each, click.Option))
    records = ((each, each.get_help_record(context)) for each in options)
    return {max(each.opts, key=len): record for each, record in records if record}


def shared_among(options):
    """The commonest meaning of each flag, where several commands have it."""
    shared = {}
    for (flag, record), count in Counter(options).most_common():
        if count > 1:
            shared.setdefault(flag, record)
    return dict(sorted(shared.items()))


def listing(records):
    formatter = click.HelpFormatter(width=WIDTH)
    formatter.write_dl(records, col_max=24)
    return formatter.getvalue()


def section(context, shared):
    options = options_of(context)
    common = [flag for flag, record in options.items() if shared.get(flag) == record]
    formatter = click.HelpFormatter(width=WIDTH)
    context.command.format_usage(context, formatter)
    with formatter.indentation():
        formatter.write_text(inspect.cleandoc(context.command.help))
    if options:
        formatter.write_paragraph()
    text = formatter.getvalue()
    if own := [record for flag, record in options.items() if flag not in common]:
        text += listing(own)
    if common:
        text += textwrap.fill(f"Shared: {', '.join(common)}", WIDTH, break_on_hyphens=False) + "\n"
    return f"## {context.command_path.removeprefix('statewalk ')}\n\n```text\n{text}```\n"


def reference():
    commands = list(contexts(click.Context(main, info_name="statewalk")))
    shared = shared_among(item for each in commands for item in options_of(each).items())
    common = f"{SHARED}\n```text\n{listing(shared.values())}```\n"
    sections = [section(each, shared) for each in commands]
    return "\n".join([HEAD, OPTIONS_AND_FILES, COMPLETION, common, *sections])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
