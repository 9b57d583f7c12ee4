"""How a model shows itself in Jupyter."""

import statewalk
from statewalk.model.errors import MissingExtraError


class Displayed:
    def _repr_svg_(self) -> str | None:
        """None makes the notebook show the model's `repr`."""
        try:
            # The public name is loaded on first use, so models do not depend on drawing.
            return statewalk.draw(self).svg  # type: ignore[arg-type]
        except MissingExtraError:
            return None
