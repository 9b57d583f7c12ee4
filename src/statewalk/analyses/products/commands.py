"""`statewalk products`: which configurations of a product line to test."""

from collections.abc import Callable
from typing import Any

import click

from statewalk.calls.options import refuse_with
from statewalk.terminal import options
from statewalk.terminal.output import FINDING, print_notes, print_result
from statewalk.terminal.values import PATH, Whole

_model = click.argument("model", type=PATH)

_method = click.option(
    "--method",
    type=click.Choice(["exact", "ants", "random", "exhaustive"], case_sensitive=False),
    default="exact",
    show_default=True,
    help="'ants' is the published ant colony; 'random' and 'exhaustive' are its baselines.",
)
_costs = click.option(
    "--costs",
    type=PATH,
    metavar="SOURCE",
    help="A CSV with the columns feature, cost and perhaps after; or a function, as file.py:name.",
)
_cost_attribute = click.option(
    "--cost-attribute", metavar="NAME", help="The attribute that holds costs.  [default: cost]"
)
_probabilities = click.option(
    "--probabilities",
    type=PATH,
    metavar="CSV",
    help="A table with the columns feature and probability.",
)
_probability_attribute = click.option(
    "--probability-attribute",
    metavar="NAME",
    help="The attribute that holds probabilities.  [default: probability]",
)


@click.group("products")
def command() -> None:
    """Choose which configurations of a product line to test.

    MODEL is a feature model: UVL, FeatureIDE XML, DIMACS or an SPLA term.
    """


@command.command()
@_model
@click.option(
    "--product",
    type=PATH,
    metavar="FEATURES",
    help="Judge a configuration: the features that are on, as A,B, as SAMPLE.csv:ROW "
    "or as a FeatureIDE configuration file.",
)
@options.effort
@options.as_json
def check(model: str, as_json: bool, **settings: Any) -> None:
    """Find conflicts, core and dead features, and count products.

    The exit status is 1 if the model has no product, or the configuration is not one.
    """
    from statewalk.analyses.products.api.check import check_products
    from statewalk.analyses.products.views import print_check

    result = check_products(model, **settings)
    _print(result, print_check, as_json)
    if not result:
        raise SystemExit(FINDING)


@command.command()
@_model
@click.option("--top", type=Whole(min=1), default=1, metavar="K", help="List the K likeliest.")
@_probabilities
@_probability_attribute
@_method
@options.effort
@options.seed
@options.as_json
def likeliest(model: str, as_json: bool, **settings: Any) -> None:
    """Find the likeliest products, and each feature's probability."""
    from statewalk.analyses.products.api.likeliest import likeliest_products
    from statewalk.analyses.products.views import print_likeliest

    _print(likeliest_products(model, **settings), print_likeliest, as_json)


@command.command()
@_model
@click.option(
    "--with",
    "including",
    multiple=True,
    metavar="FEATURE",
    help="Only products that have this feature. Repeat it, or write A,B, for more.",
)
@_costs
@_cost_attribute
@_method
@options.effort
@options.seed
@options.as_json
def cheapest(model: str, as_json: bool, **settings: Any) -> None:
    """Find the cheapest product, and its order of integration."""
    from statewalk.analyses.products.api.cheapest import cheapest_product
    from statewalk.analyses.products.views import print_cheapest

    _print(cheapest_product(model, **settings), print_cheapest, as_json)


@command.command()
@_model
@click.option("-o", "--output", type=PATH, metavar="CSV", help="Write the sample here.")
@click.option(
    "--strength",
    type=Whole(1, 3),
    default=2,
    show_default=True,
    metavar="T",
    help="Show every valid way of turning any T features on and off.",
)
@click.option(
    "--tested", type=PATH, metavar="CSV", help="Begin with these products, and add what they miss."
)
@click.option(
    "--max-products",
    "--budget",
    type=Whole(min=1),
    metavar="N",
    help="Cover as much as possible with this many products, the tested ones included.",
)
@click.option(
    "--order",
    type=click.Choice(["cost", "probability"], case_sensitive=False),
    help="Put the cheapest or the likeliest of the new products first.",
)
@click.option(
    "--measure", type=PATH, metavar="CSV", help="Make no sample, but measure the coverage of this."
)
@_costs
@_cost_attribute
@_probabilities
@_probability_attribute
@options.effort
@options.seed
@options.as_json
def sample(
    model: str, output: str | None, measure: str | None, as_json: bool, **settings: Any
) -> None:
    """Find few products that cover all interactions of features.

    With --measure, the exit status is 1 if a row is not a valid product.
    """
    from statewalk.analyses.products.api.sample import measure_sample, sample_products
    from statewalk.analyses.products.views import print_measured, print_sample
    from statewalk.calls.overwriting import SAMPLE, check_outputs

    if measure:
        refuse_with("--measure", **options.given("output", "tested", "max_products", "order"))
        refuse_with("--measure", **options.given("costs", "cost_attribute"))
        refuse_with("--measure", **options.given("probabilities", "probability_attribute"))
        result = measure_sample(model, measure, strength=settings["strength"])
        _print(result, print_measured, as_json)
        raise SystemExit(FINDING if result.invalid else 0)
    tables = [settings[name] for name in ("tested", "costs", "probabilities")]
    check_outputs({SAMPLE: output}, inputs=[model, tables])
    result = sample_products(model, **settings)
    if output:
        result.save(output)
    _print(result, lambda made: print_sample(made, output), as_json)


def _print(result: Any, view: Callable[[Any], None], as_json: bool) -> None:
    print_result(result, view, as_json=as_json)
    print_notes(result.notes)
