"""Copies this Python, with the C library and its loader, into the current folder. It runs in a sandbox.

The copy runs in any image. Of the extension modules, only those that guests use are sure to load.
"""

import ctypes
import http.server  # noqa: F401
import os
import py_compile
import resource  # noqa: F401
import shutil
import socket
import sys
import sysconfig

UNUSED = ("*-packages", "__pycache__", "config-*", "ensurepip", "idlelib", "lib2to3", "pydoc_data", "test")


def main() -> None:
    socket.getfqdn("127.0.0.1")  # an older C library loads its resolver on first use
    library = sysconfig.get_path("stdlib")
    copy = f"{sys.platlibdir}/{os.path.basename(library)}"
    shutil.copytree(library, copy, ignore=shutil.ignore_patterns(*UNUSED), ignore_dangling_symlinks=True)
    for module in list(sys.modules.values()):
        file = getattr(module, "__file__", None) or ""
        if file.startswith(library) and file.endswith(".py"):
            # Files lose their dates on the way out, so the bytecode must not depend on them.
            unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
            py_compile.compile(copy + file.removeprefix(library), invalidation_mode=unchecked)

    os.makedirs("bin")
    os.makedirs("libraries")
    shutil.copy(sys.executable, "bin/python")
    for name in loaded_libraries():
        shutil.copy(name, "libraries")
        if os.path.basename(name).startswith("ld-"):
            shutil.copy(name, "bin/loader")


def loaded_libraries() -> list[str]:
    """Returns the names under which the libraries were requested. /proc/self/maps does not give those."""
    names: list[str] = []

    def note(info: "ctypes.Array[ctypes.c_char_p]", *_: object) -> int:
        names.append(os.fsdecode(info[1] or b""))  # the second word of a dl_phdr_info
        return 0

    word = ctypes.c_void_p
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_char_p), word, word)(note)
    ctypes.CDLL(None).dl_iterate_phdr(callback, None)
    return [name for name in names if os.path.isfile(name) and "lib-dynload" not in name]


if __name__ == "__main__":
    main()
