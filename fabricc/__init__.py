"""fabricc: a compiler for GPU-cluster fabrics. These names are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fabricc.api import CompiledFabric, CompileError, compile_file, compile_text
    from fabricc.diagnostics import Diagnostic

__all__ = ["CompileError", "CompiledFabric", "Diagnostic", "compile_file", "compile_text"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `fabricc --help` and the pytest plugin do not wait for numpy.
    if name not in __all__:
        raise AttributeError(f"module 'fabricc' has no attribute {name!r}")
    return getattr(import_module("fabricc.api"), name)


def __dir__() -> list[str]:
    return __all__
