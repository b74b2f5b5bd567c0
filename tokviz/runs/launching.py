"""Running a command with the recorder in it, as it would run without."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from tokviz import recorder
from tokviz.errors import TokvizError
from tokviz.wording import quote

if TYPE_CHECKING:
    from tokviz.runs.recording import Recording

_PASSED_ON = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
_LOOK_SECONDS = 0.05
_SECONDS_TO_END = 3


def record(
    command: Sequence[str], environment: Mapping[str, str], batches: int, stops: bool
) -> "tuple[Recording, int]":
    """The recording and the command's status, which is below 0 where a signal ended it."""
    with tempfile.TemporaryDirectory(prefix="tokviz-run-", ignore_cleanup_errors=True) as folder:
        paths = [str(Path(recorder.__file__).parent / "startup"), environment.get("PYTHONPATH")]
        added = {
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            recorder.FOLDER_VARIABLE: folder,
            recorder.BATCHES_VARIABLE: str(batches),
            **({recorder.STOP_VARIABLE: "1"} if stops else {}),
        }
        status = _run(command, {**environment, **added}, Path(folder, recorder.ENOUGH))
        # Only now, so that the command does not wait for these imports.
        from tokviz.runs.recording import collect

        return collect(Path(folder), has_failed=bool(status), was_stopped=status is None), status or 0


def _run(command: Sequence[str], environment: Mapping[str, str], enough: Path) -> int | None:
    """None if it was stopped."""
    with _signals_caught() as caught:
        witness = _witness()
        try:
            child = subprocess.Popen(command, env=environment, close_fds=False)
        except OSError as error:
            remedy = "put python before it" if command[0].endswith(".py") else "check the command"
            raise TokvizError(f"{quote(command[0])} cannot be run ({error.strerror}): {remedy}.") from None
        while not (is_enough := enough.exists()) and _runs_on(child):
            while caught:
                number = caught.pop(0)
                if witness and _runs_on(witness):
                    child.send_signal(number)
                elif witness:
                    caught.clear()
                    witness = _witness()
        if is_enough:
            _end(child)
        if witness:
            witness.communicate()
    return None if is_enough else child.returncode


def _runs_on(process: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_LOOK_SECONDS)
    return process.returncode is None


def _witness() -> subprocess.Popen[bytes] | None:
    """A process that dies of a signal to the whole group, as Ctrl-C is. The command has then had that signal already.

    On Windows, Ctrl-C always goes to all.
    """
    if sys.platform == "win32":
        return None
    return subprocess.Popen(["/bin/sh", "-c", "ulimit -c 0; read line"], stdin=subprocess.PIPE)


@contextmanager
def _signals_caught() -> Iterator[list[int]]:
    """One that is ignored, as under nohup, stays so for the command too."""
    caught: list[int] = []
    numbers = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in heeded}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _end(child: subprocess.Popen[bytes]) -> None:
    """Launchers go first and at once, so that none starts its next command or reports its workers as failed."""
    with suppress(psutil.Error):
        root = psutil.Process(child.pid)
        tree = [root, *root.children(recursive=True)]
        for process in tree:
            with suppress(psutil.Error):
                process.kill() if process is root or process.children() else process.terminate()
        child.wait()
        for process in psutil.wait_procs([each for each in tree if _is_alive(each)], _SECONDS_TO_END)[1]:
            with suppress(psutil.Error):
                process.kill()


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
