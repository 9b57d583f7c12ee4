"""A slow interpreter that follows appendix D of the SCXML Recommendation step by step."""


class NeverSettlesError(Exception):
    pass


def ancestors(state, until=None):
    while (state := state.parent) is not None and state is not until:
        yield state


def is_inside(state, holder):
    return holder in ancestors(state)


class Oracle:
    def __init__(self, top):
        self.top, self.order = top, list(top.tree())
        self.active, self.history, self.x, self.queue, self.said = set(), {}, 0, [], []
        self._enter([([top.initial], top)])
        self._settle()

    @property
    def leaves(self):
        return [each.name for each in self.order if each in self.active and not each.inner]

    def send(self, event):
        self.said = []
        self._microstep(self._select(event))
        self._settle()

    def _settle(self):
        for _ in range(300):
            if not (enabled := self._select("")):
                if not self.queue:
                    return
                enabled = self._select(self.queue.pop(0))
            self._microstep(enabled)
        raise NeverSettlesError

    def _holds(self, guard):
        return not guard or (guard[1] in self.active if guard[0] == "in" else self.x == guard[1])

    def _select(self, event):
        enabled = []
        for leaf in (each for each in self.order if each in self.active and not each.inner):
            own = (each for state in (leaf, *ancestors(leaf)) for each in state.transitions)
            found = next((x for x in own if x.event == event and self._holds(x.guard)), None)
            if found and found not in enabled:
                enabled.append(found)
        kept = []
        for first in enabled:
            rivals = [x for x in kept if self._exit_set(first) & self._exit_set(x)]
            if all(is_inside(first.source, each.source) for each in rivals):
                kept = [each for each in kept if each not in rivals] + [first]
        return kept

    def _effective(self, state):
        if "history" not in state.kind:
            return [state]
        return self.history.get(state) or self._effective(state.initial)

    def _domain(self, transition):
        source, targets = transition.source, self._effective(transition.target)
        own = [source] if transition.internal and source.kind == "state" and source.inner else []
        holders = (each for each in (*own, *ancestors(source)) if each.kind == "state")
        return next(x for x in holders if all(is_inside(target, x) for target in targets))

    def _exit_set(self, transition):
        domain = transition.target and self._domain(transition)
        return {each for each in self.active if domain and is_inside(each, domain)}

    def _microstep(self, transitions):
        moves = [([each.target], self._domain(each)) for each in transitions if each.target]
        leaving = set().union(*map(self._exit_set, transitions))
        for history in (x for state in leaving for x in state.children if "history" in x.kind):
            holder = history.parent
            deep = [x for x in holder.tree() if not x.inner]
            among = deep if history.kind == "deep history" else holder.inner
            self.history[history] = [each for each in among if each in self.active]
        for state in (each for each in reversed(self.order) if each in leaving):
            self._execute(state.exit)
            self.active.remove(state)
        for each in transitions:
            self._execute(each.actions)
        self._enter(moves)

    def _enter(self, moves):
        entering = set()

        def with_descendants(state):
            entering.add(state)
            if state.kind == "parallel":
                with_regions(state)
            elif state.inner:
                with_descendants(state.initial)

        def with_regions(state):
            for child in state.inner:
                if not any(each is child or is_inside(each, child) for each in entering):
                    with_descendants(child)

        for targets, domain in moves:
            states = [state for target in targets for state in self._effective(target)]
            for state in states:
                with_descendants(state)
            for holder in (each for state in states for each in ancestors(state, domain)):
                entering.add(holder)
                if holder.kind == "parallel":
                    with_regions(holder)
        for state in (each for each in self.order if each in entering):
            self.active.add(state)
            self._execute(state.entry)
            if state.kind == "final":
                self.queue.append(f"done.state.{state.parent.name}")
                outer = state.parent.parent
                if outer.kind == "parallel" and self._is_done(outer):
                    self.queue.append(f"done.state.{outer.name}")

    def _is_done(self, state):
        if state.kind == "parallel":
            return all(map(self._is_done, state.inner))
        return any(each.kind == "final" and each in self.active for each in state.inner)

    def _execute(self, actions):
        for kind, *rest in actions:
            if kind == "count":
                self.x = (self.x + 1) % 3
            else:
                (self.queue if kind == "raise" else self.said).extend(rest)
