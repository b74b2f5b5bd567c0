"""The `tokviz` command."""

import sys


def command() -> None:
    """Run in a process of its own. transformers takes seconds to import torch, which only a model's process needs."""
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    try:
        from tokviz.cli.commands import main  # Here, so that Ctrl-C is caught during the imports too.

        main()
    except KeyboardInterrupt:
        sys.exit(130)
