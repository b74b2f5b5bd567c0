"""The `tokviz` command."""

import sys


def command() -> None:
    """Run in a process of its own. transformers takes seconds to import torch, which only the app can use."""
    if sys.argv[1:2] not in ([], ["serve"]):
        sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    try:
        from tokviz.cli.commands import main  # Here, so that Ctrl-C is caught during the imports too.

        main()
    except KeyboardInterrupt:
        sys.exit(130)
