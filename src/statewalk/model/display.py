"""How a model shows itself in Jupyter."""

import statewalk


class Displayed:
    def _repr_svg_(self) -> str:
        # The public name is loaded on first use, so models do not depend on drawing.
        return statewalk.draw(self).svg  # type: ignore[arg-type]
