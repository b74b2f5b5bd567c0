"""A second process, for work that may never end, may abort, or would hold Python's lock against everyone else.

loky starts it, and does not run the user's script again in it. loky's pool is not used: that would hold up Python's
exit until a call ends, and would warn on the terminal about its semaphores whenever tokviz is killed.
"""

import faulthandler
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

import psutil

from tokviz.errors import TokvizError, first_line

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
Callbacks = Mapping[str, Callable[..., object]]

_SECONDS_TO_START = 120
_SECONDS_BETWEEN_LOOKS = 0.2
_SECONDS_OF_GRACE = 5
_starting = threading.Lock()
# In a worker, its line to the process that started it.
_caller: Connection


class WorkerError(Exception):
    """The worker's process is gone. The next call starts another."""


class WorkerTimeoutError(WorkerError):
    """The process was killed at the call's deadline."""


class WorkerCrashError(WorkerError):
    """The process died by itself."""


class Worker:
    """Runs module-level functions in one other process, a call at a time. That process never outlives this one."""

    def __init__(self, initializer: Callable[[], object] | None = None) -> None:
        """`initializer` runs first in each new process, and its time counts against no call's deadline."""
        self._initializer = initializer
        self._turn = threading.RLock()
        self._process: BaseProcess | None = None
        self._started_by: int | None = None
        self._is_initializing = False

    @property
    def pid(self) -> int | None:
        """None while no process runs. A fork of this process must not talk to the same worker, and so has none."""
        process = self._process
        return process.pid if process and self._started_by == os.getpid() and process.is_alive() else None

    def start(self) -> None:
        """Have a process start, unless one runs, and do not wait for it."""
        from loky.backend import get_context

        with self._turn:
            if self.pid:
                return
            self._line, far_line = multiprocessing.Pipe()
            far_lifeline, self._lifeline = multiprocessing.Pipe(duplex=False)
            process = get_context("loky").Process(target=_serve, args=(far_line, far_lifeline), daemon=True)
            with far_line, far_lifeline, _ready_to_start():
                process.start()
            self._process, self._started_by = process, os.getpid()
            self._is_initializing = self._initializer is not None
            if self._initializer:
                self._send((self._initializer, (), None))

    def wait_until_ready(self) -> None:
        """Start a process if need be, and wait for its initializer, whose error is raised here."""
        with self._turn:
            self.start()
            if self._is_initializing:
                with self._stopping_on_error():
                    _unpack(*self._wait(_SECONDS_TO_START, {}, None))
                self._is_initializing = False

    def call(
        self,
        function: Callable[[*Arguments], T],
        *arguments: *Arguments,
        seconds: float | None,
        callbacks: Callbacks | None = None,
        meanwhile: Callable[[], object] | None = None,
    ) -> T:
        """What the function returns or raises in the worker, or else a `WorkerError`.

        The function reaches `callbacks` with `call_back`, and `meanwhile` is called a few times a second. Both run in
        this thread. If one of them raises, the process is killed, which is how a call is cancelled.
        """
        with self._turn:
            self.wait_until_ready()
            with self._stopping_on_error():
                self._send((function, arguments, seconds))
                outcome = self._wait(seconds, callbacks or {}, meanwhile)
        result: T = _unpack(*outcome)
        return result

    def stop(self) -> None:
        """Kill the process. A call that another thread is waiting for ends in a `WorkerCrashError`."""
        process = self._process
        if process and (pid := self.pid):
            with suppress(psutil.NoSuchProcess):
                psutil.Process(pid).kill()
            process.join()
        self._process = None

    def _send(self, message: object) -> None:
        with suppress(OSError):  # The wait for the answer reports the crash.
            self._line.send(message)

    def _wait(
        self, seconds: float | None, callbacks: Callbacks, meanwhile: Callable[[], object] | None
    ) -> tuple[str, Any]:
        deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        while True:
            if message := self._receive():
                kind, content = message
                if kind != "callback":
                    return message
                name, arguments = content
                self._send(callbacks[name](*arguments))
            elif meanwhile:
                meanwhile()
            if time.monotonic() > deadline:
                raise WorkerTimeoutError

    def _receive(self) -> tuple[str, Any] | None:
        try:
            return self._line.recv() if self._line.poll(_SECONDS_BETWEEN_LOOKS) else None
        except (EOFError, OSError):
            raise WorkerCrashError from None

    @contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        """The answer to an interrupted call must not pass for that of the next."""
        try:
            yield
        except BaseException:
            self.stop()
            raise


@contextmanager
def _ready_to_start() -> Iterator[None]:
    with _starting:
        # The worker gets this import path, where a relative entry no longer finds tokviz after a change of folder.
        if (root := str(Path(__file__).parents[1])) not in sys.path:
            sys.path.insert(0, root)
        # Python would otherwise import from the current folder first, which may be a downloaded checkpoint.
        safe_path, os.environ["PYTHONSAFEPATH"] = os.environ.get("PYTHONSAFEPATH"), "1"
        # A pool's or a DataLoader's process is refused children for fear of orphans, which `_serve` rules out.
        current = multiprocessing.current_process()
        is_daemon, current.daemon = current.daemon, False
        try:
            yield
        finally:
            current.daemon = is_daemon
            if safe_path is None:
                del os.environ["PYTHONSAFEPATH"]
            else:
                os.environ["PYTHONSAFEPATH"] = safe_path


def call_back(name: str, *arguments: object) -> Any:
    """In a worker: the result of one of the running call's `callbacks`."""
    _caller.send(("callback", (name, arguments)))
    return _caller.recv()


def cap_memory(spare_bytes: int) -> None:
    """In a worker: let it grow by no more than this, and leave no core file, on the systems that can see to that."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        cap = psutil.Process().memory_info().vms + spare_bytes
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))


def _serve(line: Connection, lifeline: Connection) -> None:
    global _caller
    _caller = line
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and is for the caller to act on.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # It is how Python ends this process on exit.
    threading.Thread(target=_exit_with_caller, args=(lifeline,), daemon=True).start()
    while True:
        line.send_bytes(_answer(line.recv_bytes()))


def _exit_with_caller(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(0)


def _answer(request: bytes) -> bytes:
    try:
        function, arguments, seconds = pickle.loads(request)
        if seconds is not None:
            # One long operation, such as 9 ** 9 ** 9, keeps `_exit_with_caller` from running. This timer needs no lock.
            faulthandler.dump_traceback_later(seconds + _SECONDS_OF_GRACE, exit=True)
        return pickle.dumps(("result", function(*arguments)))
    except TokvizError as error:
        # Pickle would make it anew from its message, which is not what the subclasses take.
        return pickle.dumps(("refusal", (type(error), error.args, vars(error))))
    except BaseException as error:
        return pickle.dumps(("error", _portable(error)))
    finally:
        faulthandler.cancel_dump_traceback_later()


def _portable(error: BaseException) -> BaseException:
    try:
        copy: BaseException = pickle.loads(pickle.dumps(error))
    except Exception:  # A panic in Rust, for one, has a class that cannot be imported.
        copy = RuntimeError(first_line(error))
    copy.add_note("In the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
    return copy


def _unpack(kind: str, content: Any) -> Any:
    if kind == "result":
        return content
    if kind == "error":
        raise content
    error_class, arguments, attributes = content
    error = error_class.__new__(error_class, *arguments)
    vars(error).update(attributes)
    raise error
