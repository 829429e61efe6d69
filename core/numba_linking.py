"""Compiling a function only as far as its callers need.

Numba optimises every function and turns it into machine code, and does both again in each caller that inlines it. The
rules are a hundred small functions, several deep, so that was half of all the time spent compiling. A function that
Python never calls needs neither step: its callers link its LLVM code, and the outermost one optimises the whole.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LibraryForLinking(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Skip optimising, which the outermost caller does for all the code that it links."""

    def _finalize_final_module(self) -> None:
        """Mark the library as finished, without making machine code."""
        self._finalized = True


class CompilerForLinking(Compiler):  # type: ignore[misc]
    """A `pipeline_class` for functions that only compiled code calls."""

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.library = _LibraryForLinking(state.targetctx.codegen(), function.__qualname__)
        state.flags.no_compile = True
        result = super().compile_extra(function)
        # Numba files a function under its entry point, which must be a built-in. This one is a key, and never called.
        entry_point = result.fndesc.__sizeof__
        state.targetctx.insert_user_function(entry_point, result.fndesc, [result.library])
        return result._replace(entry_point=entry_point)
