"""Turning a marked test function into an item for each product of a sample."""

import pytest

from statewalk.calls.load import for_product, model_for
from statewalk.formats.samples import read_sample
from statewalk.model.errors import FileError, OptionError, StatewalkError
from statewalk.pytest_plugin.collection import beside, options_of, refuse_stacked, walks_of


def parametrize(metafunc: pytest.Metafunc, marker: pytest.Mark) -> None:
    """With a `model`, each product also gets each test that is generated for it, as `walk`."""
    if "product" not in metafunc.fixturenames and marker not in metafunc.definition.own_markers:
        return
    try:
        refuse_stacked(metafunc, marker)
        items = _items(metafunc, marker)
    except StatewalkError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    names = ["product", "walk"] if "model" in marker.kwargs else ["product"]
    metafunc.parametrize(names, list(items.values()), ids=list(items))


def _items(metafunc: pytest.Metafunc, marker: pytest.Mark) -> dict[str, tuple[object, ...]]:
    if len(marker.args) != 1 or (marker.kwargs and "model" not in marker.kwargs):
        raise OptionError("statewalk_products takes a sample file, and perhaps model= with options")
    folder = metafunc.definition.path.parent
    sample = read_sample(beside(folder, marker.args[0]))
    if not len(sample.cells):  # pytest would skip the test, and stay green
        raise FileError("the sample has no products", where=sample.header)
    products = {f"product{row + 1}": sample.product(row) for row in range(len(sample.cells))}
    if not marker.kwargs:
        return {name: (product,) for name, product in products.items()}
    options = options_of(marker, folder)
    model = model_for(options.pop("model"), start=options.pop("start", None))
    return {
        f"{name}-{walk.name}": (product, walk)
        for name, product in products.items()
        for walk in walks_of(for_product(model, product), folder, metafunc.config, **options)
    }
