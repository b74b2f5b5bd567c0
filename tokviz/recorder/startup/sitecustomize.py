"""Python runs this as it starts, since `tokviz run` puts this folder on PYTHONPATH.

Any Python 3 that the command starts reads it, so it imports nothing that is not loaded yet.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))


class _Waiting:
    """An import hook that does nothing until the program asks for transformers."""

    hooks: "Any" = None
    # Python would clear this module once another has taken its name.
    module: object = None

    def find_spec(self, name: str, path: object = None, target: object = None) -> "Any":
        if self.hooks is None and name == "transformers":
            self.hooks = False
            try:
                self.hooks = _start()
            except Exception as error:
                sys.stderr.write("tokviz cannot record this process: " + repr(error) + "\n")
        return self.hooks.find_spec(name, path, target) if self.hooks else None


def _start() -> "Any":
    """The recorder gets a name of its own, so that the program's own tokviz, if it has one, is not touched."""
    import importlib.util

    name, file = "_tokviz_recorder", os.path.join(os.path.dirname(_HERE), "__init__.py")
    spec: Any = importlib.util.spec_from_file_location(name, file)
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return importlib.import_module(name + ".hooks").start(_ENVIRONMENT)


def _hand_over() -> None:
    """To the sitecustomize that this one hides."""
    sys.path[:] = [each for each in sys.path if os.path.abspath(each) != _HERE]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        _Waiting.module = this
        sys.modules.setdefault(__name__, this)


_ENVIRONMENT = dict(os.environ)
if sys.hexversion >= 0x03090000:
    sys.meta_path.insert(0, _Waiting())
_hand_over()
