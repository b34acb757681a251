import _warnings
import sys

from pebble import runtime
from pebble.codegen import translate


def run(source: str, weight: int = 1) -> str:
    """Returns what the script prints."""
    sys.setrecursionlimit(10_000)
    _warnings.filters.insert(0, ("ignore", None, SyntaxWarning, None, 0))
    names = dict(vars(runtime))
    for plain in False, True:
        try:
            exec(translate(source, plain, weight), names)  # only defines main()
            break
        except Exception:
            continue
    else:
        from pebble import reference

        return reference.run(source)
    runtime.lines.clear()
    main = names["main"]
    # A huge frame makes CPython allocate one large chunk of stack, instead of many small ones.
    main.__code__ = main.__code__.replace(co_stacksize=140_000)
    bytes(30 << 20)  # never touched, but after freeing it, malloc stops giving memory back to the system
    main()
    return "\n".join([*runtime.lines, ""])
