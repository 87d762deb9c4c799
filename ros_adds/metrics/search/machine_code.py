"""Has numba compile the kernel once, and from then on loads its machine code without numba.

numba's own cache needs all of numba, which takes 0.4 s to load: half of a small `eval`.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from ctypes import CFUNCTYPE, c_double, c_int64, c_void_p
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from llvmlite import binding

_SOURCES = [
    Path(__file__).with_name(f"{n}.py") for n in ("kernel", "lanes", "sizes", "machine_code")
]
_FOLDERS = [
    Path(__file__).with_name("__pycache__"),
    Path(os.getenv("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ros_adds"),  # noqa: PTH111
]
_PRECISIONS = ("float32", "float64")
_SIGNATURE = CFUNCTYPE(
    c_int64, *[c_void_p] * 4, c_int64, c_int64, c_void_p, c_double, c_int64, c_void_p, c_void_p
)


@cache
def kernels() -> dict[str, Callable[..., int]]:
    """By precision. They run without the interpreter's lock."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    processor = {
        "cpu": binding.get_host_cpu_name(),
        "features": binding.get_host_cpu_features().flatten(),
    }
    target = binding.Target.from_triple(binding.get_process_triple())
    machine = target.create_target_machine(**processor, opt=3, jit=True)
    name = f"search-{_fingerprint(processor)}.o"
    code = _stored(name) or _store(name, _compile(machine))
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    functions = {each: _SIGNATURE(engine.get_function_address(each)) for each in _PRECISIONS}
    engine.detach()  # the code lives as long as the process
    return dict(functions)


def _compile(machine: Any) -> bytes:
    from ros_adds.metrics.search.kernel import as_llvm

    module, other = (binding.parse_assembly(as_llvm(each)) for each in _PRECISIONS)
    module.link_in(other)
    for each in module.functions:  # loading such code would end the process
        if each.is_declaration and not each.name.startswith("llvm."):
            raise ImportError(f"its code for the search needs {each.name}")
    return bytes(machine.emit_object(module))


def _fingerprint(processor: dict[str, str]) -> str:
    numba = find_spec("numba")
    if numba is None or numba.origin is None:
        raise ModuleNotFoundError("No module named 'numba'", name="numba")
    about = f"{processor} {numba.origin} {Path(numba.origin).stat().st_mtime}"
    return hashlib.sha256(b"".join([about.encode(), *map(Path.read_bytes, _SOURCES)])).hexdigest()


def _stored(name: str) -> bytes | None:
    """A file that is only half written fails its checksum."""
    for folder in _FOLDERS:
        with suppress(OSError):
            content = (folder / name).read_bytes()
            if hashlib.sha256(content[32:]).digest() == content[:32]:
                return content[32:]
    return None


def _store(name: str, code: bytes) -> bytes:
    for folder in _FOLDERS:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(hashlib.sha256(code).digest() + code)
            break
    return code
