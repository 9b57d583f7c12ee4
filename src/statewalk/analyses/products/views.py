"""The results of `statewalk products`, in words."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING

from click import echo

from statewalk.analyses.products.explaining import indented
from statewalk.model.words import counted, listed, percent_down
from statewalk.terminal.output import print_left_out, print_table

if TYPE_CHECKING:
    from statewalk.analyses.products.api.cheapest import CheapestProduct
    from statewalk.analyses.products.api.check import ProductCheck
    from statewalk.analyses.products.api.likeliest import LikeliestProducts
    from statewalk.analyses.products.api.sample import ProductSample

_MOST_LISTED = 40
_INTERACTIONS = {1: "feature settings", 2: "pairs", 3: "triples"}


def print_check(result: ProductCheck) -> None:
    if result.broken:
        echo(f"The configuration is not a valid product. It breaks:\n{indented(result.broken)}")
    elif result.valid:
        echo("The configuration is a valid product.")
    if result.conflict:
        echo(f"The model has no product. These rules conflict:\n{indented(result.conflict)}")
        return
    if result.products is None:
        products = "is satisfiable. The number of its products is undecided"
    elif result.products < 10**15:
        products = counted(result.products, "product")
    else:
        products = f"about {Decimal(result.products):.3e} products"
    echo(f"The model has {counted(result.features, 'feature')} and {products}.")
    echo(f"Core, in every product: {listed(result.core, most=12) or 'none'}.")
    echo(f"Dead, in no product: {listed(result.dead, most=12) or 'none'}.")


def print_likeliest(result: LikeliestProducts) -> None:
    which = "product" if len(result.products) == 1 else f"{len(result.products)} products"
    echo(f"The likeliest {which}{' (proved)' if result.optimal else ' found (not proved)'}:")
    for product in result.products:
        echo(f"  {_chance(product.log10_probability):<8}  {_names(product.features)}")
    if not result.optimal and result.log10_bound is not None:
        echo(f"No product has a probability above {_chance(result.log10_bound)}.")
    if result.feature_probabilities is None or result.total_probability is None:
        echo("The features' probabilities are undecided. Try a higher --effort.")
        return
    if result.total_probability < 1:
        echo(f"All products add up to {result.total_probability:.4g}: constraints lose the rest.")
    echo()
    ranked = sorted(result.feature_probabilities.items(), key=lambda entry: -entry[1])
    _print_some(("feature", "probability"), [(name, f"{share:.4g}") for name, share in ranked])


def print_cheapest(result: CheapestProduct) -> None:
    if result.optimal:
        echo(f"The cheapest product costs {result.cost:,.12g} (proved).")
    else:
        bound = "" if result.bound is None else f" None costs less than {result.bound:,.12g}."
        echo(f"The cheapest product found costs {result.cost:,.12g} (not proved).{bound}")
    if result.order is None:
        echo(f"Features: {_names(result.features)}")
    else:
        echo(f"Integrate in this order: {_names(result.order)}")
    if result.costs:
        echo()
        _print_some(("feature", "cost"), [(n, f"{c:,.12g}") for n, c in result.costs.items()])


def print_sample(result: ProductSample, output: str | None) -> None:
    new = f" ({len(result.cells) - result.tested:,} new)" * bool(result.tested)
    echo(f"{counted(len(result.cells), 'product')}{new} {_coverage(result)}.")
    echo(_lower_bound(result, ", the tested ones included" * bool(result.tested)))
    if output:
        echo(f"Wrote {output}.")
    elif len(result.cells) <= _MOST_LISTED and len(result.model.features) <= _MOST_LISTED:
        for number, row in enumerate(result.cells, 1):
            echo(f"{number:>3}  {_names(result.model.names(row.nonzero()[0] + 1))}")
    else:
        echo("Add -o FILE.csv to keep them.")


def print_measured(result: ProductSample) -> None:
    echo(f"{counted(len(result.cells), 'valid product')} {_coverage(result)}.")
    echo(_lower_bound(result))
    if result.invalid:
        echo(f"Not valid, and so not counted: {counted(len(result.invalid), 'row')}.")
    for row in result.invalid:
        if row.broken:
            echo(f"The row on line {row.line} breaks:\n{indented(row.broken)}")


def _coverage(result: ProductSample) -> str:
    verb = "covers" if len(result.cells) == 1 else "cover"
    possible = f"{result.interactions:,} valid {_INTERACTIONS[result.strength]}"
    if result.covered == result.interactions:
        return f"{verb} all {possible}"
    percent = percent_down(result.coverage, places=2)
    return f"{verb} {result.covered:,} of {possible} ({percent:g}%)"


def _lower_bound(result: ProductSample, condition: str = "") -> str:
    needed = f"at least {counted(result.lower_bound, 'product')}{condition} (proved)"
    met = result.covered == result.interactions and result.lower_bound == len(result.cells)
    return f"Covering all takes {needed}" + (", so this is the fewest." if met else ".")


def _chance(log10: float) -> str:
    return f"{10**log10:.4g}" if log10 > -300 else f"{10 ** Decimal(log10):.3e}"


def _names(features: tuple[str, ...]) -> str:
    more = f" and {len(features) - _MOST_LISTED:,} more (see --json)"
    return (", ".join(features[:_MOST_LISTED]) or "no features") + more * (
        len(features) > _MOST_LISTED
    )


def _print_some(header: tuple[str, str], rows: list[tuple[str, str]]) -> None:
    print_table(header, rows[:_MOST_LISTED])
    print_left_out(len(rows) - _MOST_LISTED)
