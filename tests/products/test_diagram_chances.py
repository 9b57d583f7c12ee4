from collections import defaultdict
from decimal import Decimal
from itertools import product as cross
from math import prod
from random import Random

import pytest

from statewalk import ModelError, likeliest_products
from statewalk.analyses.products.diagram_chances.draws import Draws
from statewalk.analyses.products.diagram_chances.picks import is_free
from statewalk.analyses.products.diagram_chances.search import proposals
from statewalk.analyses.products.formats.dimacs import parse_dimacs
from statewalk.analyses.products.formats.spla import parse_spla
from statewalk.analyses.products.formats.uvl import parse_uvl
from statewalk.analyses.products.likeliest import Chances
from tests.products import naive
from tests.products.test_likeliest import by_product
from tests.support import CORPUS, needs_corpus


def group_distribution(children, least, most, odds):
    ways = {
        on: prod(map(odds.get, on)) for on in naive.subsets(children) if least <= len(on) <= most
    }
    return {on: weight / sum(ways.values()) for on, weight in ways.items() if weight}


def random_case(seed, size=8):
    """Each group picks by random odds, and the model states only the children's probabilities."""
    random = Random(seed)
    diagram = naive.Diagram(random, size, algebraic=seed % 3 == 0)
    requires = []
    if seed % 3:
        a, b, c = random.sample(diagram.names, 3)
        diagram.constraints = [
            (f"{a} => {b} | {c}", lambda on: a not in on or b in on or c in on),
            (f"{b} & {c} => {a}", lambda on: a in on or not {b, c} <= on),
        ][: random.randint(0, 2)]
    else:
        requires += (text.split(" => ") for text, _ in diagram.constraints if "=>" in text)
    for _ in range(random.randint(0, 4)):
        named = random.sample(diagram.names, 2)
        for pair in [named, named[::-1]][: random.randint(1, 2)]:
            requires.append(pair)
            diagram.constraints.append(
                (" => ".join(pair), lambda on, pair=pair: pair[0] not in on or pair[1] in on)
            )
    distributions, stated = [], {}
    for _, children, kind, least, most in diagram.groups:
        given = [child for child in children if random.random() < 0.7]
        odds = dict.fromkeys(children, 1) | {c: random.choice([0.1, 0.5, 2, 7]) for c in given}
        distributions.append(ways := group_distribution(children, least, most, odds))
        for child in given if kind != "mandatory" else ():
            chance = sum(p for on, p in ways.items() if child in on)
            stated[child] = f" {{probability {round(chance, 14)}}}"
    return parse_uvl(diagram.uvl(stated), "d"), drawn_and_completed(
        diagram, distributions, requires
    )


def drawn_and_completed(diagram, distributions, requires):
    """The documented meaning: draw a tree, add what is required, lose what is not valid."""
    brings = [*requires, *diagram.parents.items()]
    brings += [(p, c) for p, cs, _, least, _ in diagram.groups if least == len(cs) for c in cs]
    found = defaultdict(float)
    for draw in cross(*(ways.items() for ways in distributions)):
        picked, on = set().union(*(names for names, _ in draw)), {"F0"}
        for name in diagram.names[1:]:
            if name in picked and diagram.parents[name] in on:
                on.add(name)
        while new := {b for a, b in brings if a in on} - on:
            on |= new
        if diagram.is_valid(on):
            found[frozenset(on)] += prod(chance for _, chance in draw)
    assert found.keys() == set(diagram.products())
    return found


def cases(seeds, size=8):
    return (case for seed in seeds if (case := random_case(seed, size))[1])


def test_products_and_features_have_the_probabilities_of_the_documented_meaning():
    for model, expected in cases(range(150)):
        result = likeliest_products(model, top=999)
        assert by_product(result) == pytest.approx(expected)
        assert result.total_probability == pytest.approx(sum(expected.values()))
        for name, chance in result.feature_probabilities.items():
            assert chance == pytest.approx(sum(p for on, p in expected.items() if name in on))


def test_the_search_proves_the_likeliest():
    for model, expected in cases(range(150), size=10):
        result = likeliest_products(model, top=3)
        assert result.optimal
        assert all(p == pytest.approx(expected[on]) for on, p in by_product(result).items())
        found = [each.probability for each in result.products]
        assert found == pytest.approx(sorted(expected.values())[:-4:-1])


def test_each_bound_of_the_search_holds_for_all_later_products():
    for seed in range(60):
        random = Random(seed)
        diagram = naive.Diagram(random, 7)
        pairs = [random.sample(diagram.names, 2) for _ in range(3)]
        text = diagram.uvl() + "".join(
            f"\n\t{a} {random.choice(['=>', '<=>'])} {b}" for a, b in pairs
        )
        model = parse_uvl(text, "d")
        free = [c for group in model.groups if is_free(group) for c in group.children]
        draws = Draws.of(model, {child: Decimal(random.randint(0, 4)) / 4 for child in free})
        chances = Chances(model, draws)
        *found, last = proposals(draws, chances.valid.cnf, 1e12)
        assert last == (None, 0)
        values = [chances.of_product(product) for product, _ in found]
        for place, (_, bound) in enumerate(found):
            assert max(values[place:]) <= bound * Decimal("1.000000001")
        if found:
            assert sum(values) == pytest.approx(chances.of_features()[0])


def test_the_traces_of_a_diagrams_term_add_up_to_the_same():
    for model, expected in cases(range(45), size=6):
        found = likeliest_products(model, top=999, method="exhaustive")
        assert by_product(found) == pytest.approx(expected)
        walked = likeliest_products(model, top=999, method="ants")
        assert all(p == pytest.approx(expected[on]) for on, p in by_product(walked).items())


def diagram(group, chances, constraint=""):
    lines = [
        f"   {n} {{probability {p}}}" if p else f"   {n}"
        for n, p in zip("ABC", chances, strict=False)
    ]
    return parse_uvl(
        "\n".join(["features\n R", f"  {group}", *lines, "constraints", constraint]), "m"
    )


@pytest.mark.parametrize(
    ("model", "term"),
    [
        (diagram("or", [None, None]), "R; (A | B | A & B)"),
        (diagram("or", ["0.8", "0.6"]), "R; (0.4: A | 0.2: B | 0.4: A & B)"),
        (diagram("or", ["0.7", "0.3"]), "R; (0.7: A | B)"),
        (diagram("or", ["0.333", "0.333", "0.333"]), "R; (A | B | C)"),
        (diagram("or", ["0.7", "0.3"], "A => B"), "R; B; A?0.7"),
        (diagram("or", ["0.5", "0.3", "0.2"], "A | C => A & B & C"), "R; B; (0.7: A & C | ok)"),
        (diagram("or", ["1", "0.25"]), "R; A; B?0.25"),
        (diagram("or", ["0.0", None]), "R; B"),
        (diagram("or", ["0.5", "0.500001"]), "R; (0.499999: A | 0.5: B | A & B)"),
        (diagram("[0..1]", ["0.2", "0.3"]), "R; (0.2: A | 0.3: B | ok)"),
        (diagram("[2]", ["0.9", "0.7", None]), "R; (0.6: A & B | 0.3: A & C | B & C)"),
        (diagram("optional", ["1", "0.0"], "A => B"), "R; A; B"),
        (diagram("optional", [None] * 2, "A | B"), "R; (A | B | A & B | nil)"),
        (
            diagram("optional", ["0.6", "0.3", "0.2"], "A <=> B & C"),
            "R; (0.6: A & B & C | 0.224: ok | 0.096: B | 0.056: C | nil)",
        ),
        (parse_dimacs("c 1 A\nc 2 B\np cnf 2 1\n-1 2 0", "m"), "A requires B in A? & B?"),
    ],
)
@pytest.mark.parametrize("top", [9, 99])
def test_a_diagram_means_a_term(model, term, top):
    expected = by_product(likeliest_products(parse_spla(term, "t"), top=9))
    assert by_product(likeliest_products(model, top=top)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("group", "chances", "message"),
    [
        ("alternative", ["0.5", "0.2"], "under 'R' add up to 0.7, but it always has at least 1"),
        ("or", ["0.5", "0.2"], ":3: .* add up to 0.7, but it always has at least 1"),
        ("[0..1]", ["0.5", "0.7", None], "add up to 1.2, but it always has at most 1"),
    ],
)
def test_probabilities_that_a_group_cannot_have_are_refused(group, chances, message):
    with pytest.raises(ModelError, match=message):
        likeliest_products(diagram(group, chances))


@needs_corpus
@pytest.mark.parametrize("name", ["uvl/busybox.uvl", "featureide/berkeleydb.xml"])
def test_real_models_are_proved(name):
    result = likeliest_products(CORPUS / "features" / name)
    assert result.optimal
    assert 0 < result.probability < result.total_probability <= 1
