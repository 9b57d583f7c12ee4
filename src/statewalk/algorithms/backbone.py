"""The literals that every solution of a formula has."""

from statewalk.algorithms.cnf import Cnf


def backbone(cnf: Cnf) -> list[int]:
    """Needs a satisfiable formula."""
    found = []
    with cnf.solver() as solver:
        solver.solve()
        suspects = set(solver.get_model())
        for literal in sorted(suspects, key=abs):
            if literal not in suspects:
                continue
            if not solver.solve(assumptions=[-literal]):
                found.append(literal)
                suspects.remove(literal)
                solver.add_clause([literal])
                continue
            suspects.intersection_update(solver.get_model())
            # Steering away from the suspects clears many of them with each solution.
            solver.set_phases([-suspect for suspect in suspects])
    return found
