"""Builds a kernel, and all the kernels that it calls, as one piece of machine code.

Left to itself, numba optimises a called kernel, makes machine code and a Python wrapper for it, and
then optimises it again in each caller, and in each caller's caller. Here a called kernel is only
translated to LLVM's language, and is optimised once, with the kernel that Python calls.

A kernel cannot call itself.
"""

from functools import cache
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags, compile_extra
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate
from numba.extending import lower_builtin

from wplnc_sim.tools.jit.fingerprint import Source


class _Caller(JITCodeLibrary):  # type: ignore[misc]
    """The code of one kernel, which knows the kernels that it calls."""

    def __init__(self, name: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.callees: list[Any] = []
        """What numba compiled for each call, and for the calls within those."""


class _Callee(_Caller):
    """Keeps what numba gives it, for the programs that it will be part of."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.modules: list[Any] = []
        self.routines: list[Any] = []
        """numba's own compiled code, such as that for `np.empty`."""

    def add_ir_module(self, module: Any) -> None:
        self.modules.append(module)

    def add_linking_library(self, library: Any) -> None:
        self.routines.append(library)


class _Program(_Caller):
    """The code of a kernel that Python calls."""

    def finalize(self) -> None:
        callees = {callee.fndesc.mangled_name: callee.library for callee in self.callees}
        for callee in callees.values():
            for module in callee.modules:
                self.add_ir_module(module)
            for routine in callee.routines:
                self.add_linking_library(routine)
        # As numba links them: LLVM may drop one that it has inlined everywhere.
        for name in callees:
            self.get_function(name).linkage = "linkonce_odr"
        super().finalize()


class ProgramCompiler(Compiler):  # type: ignore[misc]
    """numba's pipeline, for a kernel that Python calls."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Program(function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


def callee_type(source: Source) -> Any:
    """What other kernels take this one for. Its arguments are given by position."""

    class Calls(AbstractTemplate):  # type: ignore[misc]
        key = source

        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            return None if keywords else _translated(source, arguments).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callee = _translated(source, signature.args)
        context.active_code_library.callees += [callee, *callee.library.callees]
        return context.call_internal(builder, callee.fndesc, signature, arguments)

    lower_builtin(source, types.VarArg(types.Any))(call)
    return types.Function(Calls)


@cache
def _translated(source: Source, arguments: tuple[Any, ...]) -> Any:
    flags = Flags()
    cpu_target.options.parse_as_flags(flags, source.options)
    flags.no_cpython_wrapper = True
    flags.no_compile = True
    return compile_extra(
        cpu_target.typing_context,
        cpu_target.target_context,
        source.function,
        arguments,
        return_type=None,
        flags=flags,
        locals={},
        library=_Callee(source.function.__qualname__),
    )
