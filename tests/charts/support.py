from statewalk.model.semantics import Action
from statewalk.semantics.kinds import semantics_of
from tests.support import ROOT

SEEDS = ROOT / "tests" / "fuzz" / "seeds"


def walk(model, *steps):
    """The state after each step, which is an input or an input with its arguments."""
    semantics = semantics_of(model)
    at, states = semantics.initial, []
    for step in steps:
        (outcome,) = semantics.step(at, Action(step) if isinstance(step, str) else Action(*step))
        states.append(semantics.state(at := outcome.after))
    return states


def notes(model):
    return " ".join(model.origin.notes)


def regions(count, size, *, coupled=False):
    """Rings of states side by side. If `coupled`, each turns only while the one before is at 0."""

    def ring(r):
        guard = f" [In(r{r - 1}s0)]" * (coupled and r > 0)
        arrows = (f"r{r}s{n} --> r{r}s{(n + 1) % size} : turn{r}{guard}" for n in range(size))
        return "\n".join([f"[*] --> r{r}s0", *arrows])

    return "stateDiagram-v2\n" + "\n--\n".join(map(ring, range(count)))
