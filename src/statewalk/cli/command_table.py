"""Where each command is. Importing them all would add 20 ms to every call."""

import click

SECTIONS = {
    "Everyday commands": "init check run generate report",
    "Work on a model": "learn draw diff convert compose schema",
    "Work on suites and results": "score select merge mutants masking",
    "Usage models and product lines": "usage products",
}
NAMES = sorted(" ".join(SECTIONS.values()).split())


def command_named(name: str) -> click.Command | None:
    command: click.Command | None = None
    match name:
        case "check":
            from statewalk.cli.commands.check import command
        case "compose":
            from statewalk.analyses.context.commands import command
        case "convert":
            from statewalk.cli.commands.convert import command
        case "diff":
            from statewalk.analyses.diff.commands import command
        case "draw":
            from statewalk.cli.commands.draw import command
        case "generate":
            from statewalk.cli.commands.generate import command
        case "init":
            from statewalk.cli.commands.init import command
        case "learn":
            from statewalk.cli.commands.learn import command
        case "masking":
            from statewalk.analyses.masking.commands import command
        case "merge":
            from statewalk.cli.commands.merge import command
        case "mutants":
            from statewalk.analyses.code_mutants.commands import command
        case "products":
            from statewalk.analyses.products.commands import command
        case "report":
            from statewalk.cli.commands.report import command
        case "run":
            from statewalk.cli.commands.run import command
        case "schema":
            from statewalk.cli.commands.schema import command
        case "score":
            from statewalk.cli.commands.score import command
        case "select":
            from statewalk.cli.commands.select import command
        case "usage":
            from statewalk.analyses.usage.commands import command
    return command
