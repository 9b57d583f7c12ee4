"""All that reaches into numba's internals, to spare it work whose result is never used.

Only `jit` imports this, and only once it needs numba. `pyproject.toml` bounds numba's version.
"""

from typing import Any

import numba
from numba.core import compiler, types
from numba.core.runtime.nrt import rtsys


def as_callee(function: Any, **options: Any) -> Any:
    """A function that only machine code calls, compiled once for all kinds of integer.

    numba would compile it again for each constant and each width among its arguments.
    """
    njit: Any = numba.njit
    dispatcher = njit(function, no_cpython_wrapper=True, pipeline_class=_ForLinking, **options)
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template(tuple(map(_widened, args)), kws)
    return dispatcher


def _widened(kind: Any) -> Any:
    plain = types.unliteral(kind)  # type: ignore[no-untyped-call]
    return types.int64 if plain in types.signed_domain else plain


class _ForLinking(compiler.Compiler):
    """Stops before optimising and making machine code: each caller does both again anyway."""

    def define_pipelines(self) -> Any:
        state: Any = self.state
        state.targetctx = state.targetctx.subtarget()
        # The entry point is never called, but must be a built-in function unlike any other.
        state.targetctx.get_executable = lambda *_: {}.get
        library = state.library = state.targetctx.codegen().create_library(state.func_id.func_name)
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        return super().define_pipelines()  # type: ignore[no-untyped-call]


def loading_quickly(dispatcher: Any) -> Any:
    """Before it reads its cache, numba imports all that it could compile, scipy included.

    That takes a third of a second, and cached kernels need only its memory runtime. When the
    cache has no entry, the compiler imports the rest for itself.
    """
    load = dispatcher._cache.load_overload

    def load_without_refresh(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        context.refresh = lambda: None  # numba holds its compiler lock here
        try:
            return load(signature, context)
        finally:
            del context.refresh

    dispatcher._cache.load_overload = load_without_refresh
    return dispatcher
