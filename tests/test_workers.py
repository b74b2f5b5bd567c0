import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import pytest

import tokviz
from tests.support.quick import skip_if_quick
from tokviz.case import limits
from tokviz.checkpoints import NoVocabularyError
from tokviz.encoding.chats import process
from tokviz.errors import TokvizError
from tokviz.proof.weights import UnsuitableModelError
from tokviz.workers import Worker, WorkerCrashError, WorkerTimeoutError, call_back

ROOT = Path(tokviz.__file__).parents[1]
LOOP = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
POWER = "{{ (messages | length + 8) ** (9 ** 9) }}"
RENDER = """
from tokviz.encoding.chats.process import run_template
def render(template):
    jobs = [{"chats": [[{"role": "user", "content": "Hi"}]], "prompt": False}]
    return run_template({"template": template, "tools": None, "variables": {}, "jobs": jobs})[0][0]["text"]
"""


@pytest.fixture(autouse=True)
def _starts_processes():
    skip_if_quick("a new process")


@pytest.fixture
def worker():
    yield (worker := Worker())
    worker.stop()


def render(template):
    jobs = [{"chats": [[{"role": "user", "content": "Hi"}]], "prompt": False}]
    return process.run_template({"template": template, "tools": None, "variables": {}, "jobs": jobs})[0][0]


def run_script(folder, source):
    """Its status and all that it prints. The output ends only when none of its processes holds the terminal."""
    (script := folder / "script.py").write_text(source)
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, env=environment, timeout=120)
    return done.returncode, done.stdout + done.stderr


def throw(error_class, *arguments, **keywords):
    raise error_class(*arguments, **keywords)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_calls_share_one_other_process(worker):
    assert worker.call(divmod, 7, 2, seconds=60) == (3, 1)
    assert worker.call(os.getpid, seconds=60) == worker.pid != os.getpid()


@pytest.mark.parametrize(
    "fail",
    [
        partial(throw, TokvizError, "Too long.", max_length=None, checkpoint="demo:bpe"),
        partial(throw, NoVocabularyError, "org/name"),
        partial(throw, UnsuitableModelError, "It is too large", "decoder"),
        partial(throw, FileNotFoundError, 2, "No such file", "a.txt"),
    ],
)
def test_an_error_comes_back_as_itself_and_the_process_stays(worker, fail):
    pid = worker.call(os.getpid, seconds=60)
    with pytest.raises((TokvizError, OSError)) as here:
        fail()
    with pytest.raises((TokvizError, OSError)) as there:
        worker.call(fail, seconds=60)
    vars(there.value).pop("__notes__", None)
    assert (there.type, str(there.value), vars(there.value)) == (here.type, str(here.value), vars(here.value))
    assert worker.pid == pid


def test_an_error_that_cannot_be_pickled_keeps_its_message(worker):
    with pytest.raises(RuntimeError, match=r"^It panicked"):
        worker.call(exec, "raise type('Panic', (BaseException,), {})('It panicked')", seconds=60)


@pytest.mark.parametrize(
    ("work", "seconds", "error"),
    [(partial(time.sleep, 600), 0.3, WorkerTimeoutError), (partial(os._exit, 3), 60, WorkerCrashError)],
)
def test_a_hang_and_a_crash_are_told_apart_and_the_next_call_gets_a_new_initialized_process(
    tmp_path, work, seconds, error
):
    worker = Worker(partial(os.chdir, tmp_path))
    first = worker.call(os.getpid, seconds=60)
    with pytest.raises(error):
        worker.call(work, seconds=seconds)
    assert not psutil.pid_exists(first)
    assert worker.call(Path.cwd, seconds=60) == tmp_path
    worker.stop()


def test_an_initializer_that_fails_raises_its_error_and_leaves_no_process():
    worker = Worker(partial(int, "x"))
    with pytest.raises(ValueError, match="invalid literal"):
        worker.call(os.getpid, seconds=60)
    assert worker.pid is None


def test_a_function_gets_the_result_of_a_callback_that_runs_in_the_caller(worker):
    assert worker.call(call_back, "add", 1, seconds=60, callbacks={"add": os.getpid().__add__}) == os.getpid() + 1


def test_an_interruption_while_waiting_kills_the_process(worker):
    pid = worker.call(os.getpid, seconds=60)
    with pytest.raises(KeyboardInterrupt):
        worker.call(time.sleep, 600, seconds=None, meanwhile=partial(throw, KeyboardInterrupt))
    assert not psutil.pid_exists(pid)


def test_each_thread_gets_the_answer_to_its_call_and_the_process_outlives_the_threads(worker):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda number: worker.call(hex, number, seconds=60), range(200)))
        pid = worker.pid
    assert answers == list(map(hex, range(200)))
    assert worker.call(os.getpid, seconds=60) == pid


def test_a_worker_that_is_dropped_ends_its_process():
    child = psutil.Process(Worker().call(os.getpid, seconds=60))
    wait_until(lambda: is_gone(child))


def test_a_script_without_a_main_guard_runs_once_and_the_worker_prints_nothing(tmp_path):
    source = """
import os
from tokviz.workers import Worker
print("once", flush=True)
worker = Worker()
print([worker.call(os.write, stream, b"noise", seconds=60) for stream in (1, 2)])
"""
    assert run_script(tmp_path, source) == (0, "once\n[5, 5]\n")


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_the_processes_of_a_pool_each_get_a_worker(tmp_path):
    source = f"""{RENDER}
import multiprocessing
print(render("first"))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print("".join(pool.map(render, "abcdefgh")))
print(render("last"))
"""
    assert run_script(tmp_path, source) == (0, "first\nabcdefgh\nlast\n")


def test_a_notebook_that_changes_folder_gets_its_tokviz_and_runs_no_file_of_that_folder(tmp_path):
    """As in a notebook, there is no script, and tokviz is found in the folder in which Python started."""
    checkout, downloads = tmp_path / "checkout", tmp_path / "downloads"
    checkout.mkdir()
    downloads.mkdir()
    (checkout / "tokviz").symlink_to(ROOT / "tokviz")
    (downloads / "random.py").write_text("print('ran')")
    source = f"""
import os, sys, tokviz
sys.path.remove("")
os.chdir({str(downloads)!r})
from tokviz.workers import Worker
print(Worker().call(eval, "__import__('tokviz').__file__", seconds=60), "PYTHONSAFEPATH" in os.environ)
"""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run([sys.executable, "-c", source], cwd=checkout, capture_output=True, text=True, env=environment)
    assert done.stdout + done.stderr == f"{checkout / 'tokviz' / '__init__.py'} False\n"


@pytest.mark.parametrize(("template", "is_killed"), [(LOOP, False), (LOOP, True), (POWER, True)])
def test_an_endless_template_ends_with_tokviz_in_silence(template, is_killed):
    source = f"""{RENDER}
import threading
print(render("ready"), flush=True)
threading.excepthook = lambda _: None  # The thread may yet learn that its template was stopped.
threading.Thread(target=render, args=[{template!r}], daemon=True).start()
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, "-c", source], cwd=ROOT, text=True, **pipes) as script:
        assert script.stdout.readline() == "ready\n"
        children = psutil.Process(script.pid).children(recursive=True)

        def seconds_worked():
            return sum(child.cpu_times().user for child in children)

        before = seconds_worked()
        wait_until(lambda: seconds_worked() > before + 0.5)
        if is_killed:
            script.kill()
        assert script.communicate(None if is_killed else "\n", timeout=60)[0] == ""
    wait_until(lambda: all(map(is_gone, children)))


def test_the_worker_for_templates_imports_little():
    assert render("{{ messages[0].content }}")["text"] == "Hi"
    listing = "[name for name, module in __import__('sys').modules.items() if module]"
    modules = set(process._idle[-1].call(eval, listing, seconds=60))
    assert not modules & {"torch", "pydantic", "tokenizers", "streamlit", "tokviz.encoding", "tokviz.checkpoints"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_a_template_cannot_take_more_than_its_share_of_memory():
    assert render("{{ ('a' * (messages | length * 2 ** 31)) | length }}")["error"] == "it ran out of memory"


def test_a_templates_crash_is_not_called_a_long_loop(monkeypatch):
    monkeypatch.setattr(limits, "TEMPLATE_SECONDS", 60)
    render("")
    child = psutil.Process(process._idle[-1].pid)
    before = child.cpu_times().user
    with ThreadPoolExecutor(1) as pool:
        rendering = pool.submit(render, LOOP)
        wait_until(lambda: child.cpu_times().user > before + 0.2)
        child.send_signal(signal.SIGTERM)
        with pytest.raises(TokvizError, match="crashed the process"):
            rendering.result()
    assert render("again")["text"] == "again"
