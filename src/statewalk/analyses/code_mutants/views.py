"""What `mutants` prints."""

from textwrap import shorten

import click

from statewalk.analyses.code_mutants.api import HardMutants
from statewalk.model.words import counted, listed
from statewalk.terminal.output import print_list


def print_mutants(result: HardMutants) -> None:
    matrix, hard = result.matrix, len(result.hard)
    if not matrix.lists_all_tests:
        rule = "for certain: the report does not list every test"
    elif result.most_kills is None:
        rule = "by the swarm, a heuristic that keeps the least killed"
    else:
        rule = (
            f"(killed, but by at most {result.most_kills} of {counted(len(matrix.tests), 'test')})"
        )
    verb = "is" if hard == 1 else "are"
    click.echo(f"{hard:,} of {counted(len(matrix.mutants), 'mutant')} {verb} hard to kill {rule}.")
    saving = f", {result.saved:.0%} fewer than every test on every mutant" if result.saved else ""
    click.echo(f"That took {counted(result.executions, 'execution')}{saving}.")

    descriptions, killers = result.descriptions, result.killers

    def described(mutant: str) -> str:
        return f"{mutant}  {shorten(descriptions.get(mutant, ''), 120, placeholder=' …')}".rstrip()

    by = {
        m: f"\n    killed by {listed(tests, most=3)}" * bool(tests) for m, tests in killers.items()
    }
    print_list("Hard to kill", [described(mutant) + by[mutant] for mutant in result.hard])
    print_list("Never killed", list(map(described, result.never_killed)))
    print_list("Undecided, for want of cells", list(map(described, result.undecided)))
    if extra := result.redundancy:
        groups = [
            described(first) + (f" (and {len(others):,} alike)" if others else "")
            for first, *others in extra.subsuming
        ]
        print_list("Subsuming: kill these, and the rest die too", groups)
        title = "The fewest tests" if extra.optimal else "The fewest tests found"
        print_list(f"{title} that keep every kill", extra.fewest_tests)
