"""The `tokviz` command."""

import sys

from tokviz.process_settings import take_over


def command() -> None:
    take_over()
    try:
        from tokviz.cli.commands import main  # Here, so that Ctrl-C is caught during the imports too.

        main()
    except KeyboardInterrupt:
        sys.exit(130)
