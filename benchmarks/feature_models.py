"""Seeded feature models with costs and probabilities, of what the algebra SPLA can express."""

from random import Random

from statewalk.analyses.products.explaining import conflict
from statewalk.analyses.products.formats.uvl import parse_uvl
from statewalk.analyses.products.runs import rules_of


def random_uvl(size: int, seed: int) -> str:
    """A satisfiable random tree with a requires or excludes constraint for every ten features."""
    random = Random(f"{size} {seed}")
    while True:
        tree, constraints = _tree(random, 0, size, depth=1), []
        for _ in range(size // 10):
            first, second = random.sample(range(1, size), 2)
            constraints.append(f"\tF{first} => {random.choice(['', '!'])}F{second}")
        text = "\n".join(["features", "\tF0 {cost 10}", *tree, "constraints", *constraints])
        model = parse_uvl(text, "random.uvl")
        if not conflict(model, rules_of(model)):
            return text


def _tree(random: Random, root: int, size: int, depth: int) -> list[str]:
    """The lines under a feature whose subtree is numbered from `root` and has `size` features."""
    if size == 1:
        return []
    later = range(root + 2, root + size)
    children = [root + 1, *sorted(random.sample(later, min(random.randint(1, 6), len(later))))]
    alternative = depth > 1 and random.random() < 0.3
    shares = [random.randint(1, 9) for _ in children]
    lines = ["\t" * (depth + 1) + "alternative"] * alternative
    for child, end, share in zip(children, [*children[1:], root + size], shares, strict=True):
        attributes = f"cost {random.randint(1, 20)}"
        if alternative:
            attributes += f", probability {share / sum(shares):.4f}"
        else:
            mandatory = random.random() < 0.4
            lines.append("\t" * (depth + 1) + ("mandatory" if mandatory else "optional"))
            attributes += f", probability {share / 10}" * (not mandatory)
        lines.append("\t" * (depth + 2) + f"F{child} {{{attributes}}}")
        lines += _tree(random, child, end - child, depth + 2)
    return lines
