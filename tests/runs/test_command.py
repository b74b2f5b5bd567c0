"""`tokviz run` on whole programs, in processes of their own."""

import json
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import pytest

from tests.support.data_files import jsonl
from tests.support.quick import skip_if_quick

skip_if_quick("a new process")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
TOKVIZ = (sys.executable, "-m", "tokviz.cli")
# An environment with an old Python and an old transformers, and without tokviz.
OLD_PYTHON = os.environ.get("TOKVIZ_OLD_PYTHON")
LOOP = """\
import random, sys, torch
from transformers import AutoTokenizer, DataCollatorForLanguageModeling, GPT2Config, GPT2LMHeadModel, set_seed

set_seed(0)
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
tokenizer.pad_token = tokenizer.eos_token
ids = dict(bos_token_id=tokenizer.eos_token_id, eos_token_id=tokenizer.eos_token_id)
model = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), n_positions=32, n_embd=8, n_layer=1, n_head=1, **ids))
rows = [tokenizer("the sky " * n + tokenizer.eos_token) for n in range(1, 9)]
collator = DataCollatorForLanguageModeling(tokenizer, mlm=False)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for batch in torch.utils.data.DataLoader(rows, 2, shuffle=True, collate_fn=collator):
    loss = model(**batch).loss
    loss.backward(), optimizer.step()
    print(loss.item().hex(), random.random(), torch.rand(1).item())
model.generate(**tokenizer("the", return_tensors="pt"), max_new_tokens=2, pad_token_id=tokenizer.pad_token_id)
model(torch.tensor([[1, len(tokenizer)]]))
"""


@pytest.fixture
def start(tmp_path):
    """Its temporary files go into `tmp_path / "tmp"`."""
    (tmp_path / "tmp").mkdir()

    def popen(*command, script=None, environment=(), **options):
        if script:
            (tmp_path / "train.py").write_text(dedent(script))
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        variables = {**os.environ, "TMPDIR": str(tmp_path / "tmp"), "COLUMNS": "500", **dict(environment)}
        return subprocess.Popen(list(map(str, command)), cwd=tmp_path, env=variables, text=True, **pipes, **options)

    return popen


@pytest.fixture
def run(start, tmp_path):
    def recorded(*arguments, stdin="", **options):
        process = start(*TOKVIZ, "run", "--report", "report.json", *arguments, **options)
        out, err = process.communicate(stdin, timeout=280)
        assert not list((tmp_path / "tmp").glob("tokviz*"))
        report = json.loads((tmp_path / "report.json").read_text())
        grave = {each["code"]: each["where"] for each in report["findings"] if each["severity"] != "note"}
        return SimpleNamespace(status=process.returncode, out=out, err=err, grave=grave, **report)

    return recorded


@pytest.mark.parametrize("python", [sys.executable, OLD_PYTHON], ids=["this Python", "an old one"])
def test_a_loop_runs_as_it_does_alone_and_its_recording_opens_elsewhere(start, run, cli, saved, tmp_path, python):
    if python is None:
        pytest.skip("needs TOKVIZ_OLD_PYTHON, as .ci/run sets it")
    from tokviz.checkpoints import DEMOS

    alone = start(python, "train.py", DEMOS["demo:bpe"], script=LOOP)
    out, err = alone.communicate()
    done = run("--batches", "3", "--save", "kept", "--", python, "train.py", DEMOS["demo:bpe"])
    assert (done.status, done.out, len(out.splitlines())) == (alone.returncode, out, 4)
    assert (done.batches, done.grave) == (5, {"id-out-of-range": "train.py:17", "eos-not-learned": "train.py:13"})
    assert python == OLD_PYTHON or err[err.index("Traceback") :] in done.err
    assert "at train.py:13" in done.err and "fault" not in done.summary
    assert stat.S_IMODE((tmp_path / "kept").stat().st_mode) == 0o600
    status, out, _ = cli("audit", tmp_path / "kept", "--json")
    assert (status, json.loads(out)["findings"]) == (1, done.findings)


def test_the_command_keeps_its_arguments_input_environment_sitecustomize_and_status(start, run, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("print('customized')\nmark = 7")
    script = """
        import os, sitecustomize, sys
        print(sys.argv, input(), sitecustomize.mark, sys.path, sorted(sys.modules))
        print({key: value for key, value in os.environ.items() if key != "PYTHONPATH" and "TOKVIZ_RECORD" not in key})
        sys.exit(3)
    """
    paths = {"PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), str(Path(__file__).parents[2])])}
    command = sys.executable, "train.py", "--max_length", "5", "--padding", "--stop", "--help"
    out = start(*command, script=script, environment=paths).communicate("typed")[0]
    for separator in (["--"], []):
        done = run("--fail-on", "note", *separator, *command, stdin="typed", environment=paths)
        # tokviz's own Python runs the sitecustomize too.
        assert (done.status, done.out, done.batches) == (3, f"customized\n{out}", 0)
        assert "No model was called" in done.err and "problem" not in done.err


WAITING = """
    import signal, sys, time
    got = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: got.append(number))
    print("ready", flush=True)
    while not got:
        time.sleep(0.01)
    time.sleep(0.6)
    print(got, flush=True)
    signal.signal(got[0], signal.SIG_DFL)
    signal.raise_signal(got[0])
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("send", ["kill", "killpg"], ids=["to tokviz", "to the group"])
def test_a_signal_reaches_the_program_once_and_the_report_still_comes(start, tmp_path, number, send):
    options = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    process = start(*TOKVIZ, "run", "--", sys.executable, "train.py", script=WAITING, **options)
    assert process.stdout.readline() == "ready\n"
    (folder,) = (tmp_path / "tmp").iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    getattr(os, send)(process.pid, number)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, out, folder.exists()) == (-number, f"[{number.value}]\n", False)
    assert "No model was called" in err


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--", "no-such-program"], "cannot be run"),
        (["--save", "missing/a", "--", "true"], "cannot be written"),
        (["--fail-on", "bad", "--", "true"], "no severity"),
    ],
)
def test_a_wrong_call_gets_a_sentence_before_anything_runs(cli, arguments, says):
    status, _, err = cli("run", *arguments)
    assert (status, says in err) == (2, True)


DISTRIBUTED = """
    import sys, torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    torch.distributed.init_process_group("gloo")
    tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
    model = torch.nn.parallel.DistributedDataParallel(AutoModelForSequenceClassification.from_pretrained(sys.argv[1]))
    for _ in range(10_000):
        batch = tokenizer(["the", "the sky is blue"], padding=True, return_tensors="pt")
        if torch.distributed.get_rank() == 1:
            del batch["attention_mask"]
        model(**batch, labels=torch.tensor([0, 1])).loss.backward()
    open("saved", "w")
"""


def test_stop_ends_every_process_of_torchrun_and_what_follows_it_as_a_success(run, saved, tmp_path):
    torchrun = f"{sys.executable} -m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    shell = "sh", "-c", f"{torchrun} train.py {saved / 'bert'}; touch saved"
    done = run("--batches", "3", "--stop", "--fail-on", "error", "--", *shell, script=DISTRIBUTED)
    assert (done.status, done.batches in (5, 6), done.grave) == (0, True, {"mask-mismatch": "train.py:12"})
    assert not (tmp_path / "saved").exists() and "Traceback" not in done.err


WORKERS = """
    import sys, torch
    from transformers import AutoModelForCausalLM, AutoTokenizer, DataCollatorWithPadding

    tokenizer, model = AutoTokenizer.from_pretrained(sys.argv[1]), AutoModelForCausalLM.from_pretrained(sys.argv[1])
    rows = [tokenizer("a"), tokenizer("the sky")]
    try:
        list(torch.utils.data.DataLoader(rows, 2, collate_fn=DataCollatorWithPadding(tokenizer), num_workers=1))
    finally:
        model(torch.tensor([[5, 6]]))
"""


def test_a_collator_that_raises_in_a_worker_gets_its_cause(run, saved):
    done = run("--", sys.executable, "train.py", saved / "gpt2", script=WORKERS)
    assert (done.status, done.batches, done.grave) == (1, 1, {"no-pad-token": "train.py:8"})


def chat(*texts):
    return [{"role": role, "content": text} for role, text in zip(("user", "assistant"), texts, strict=False)]


ANSWERS = [f"the sky is {'very ' * n}blue" for n in range(8)]
OF_TRL = {
    "sft": [{"messages": chat("what is the sky?", answer)} for answer in ANSWERS],
    "dpo": [{"prompt": chat("why?"), "chosen": chat("", each)[1:], "rejected": chat("", "no")[1:]} for each in ANSWERS],
}


@pytest.mark.parametrize("name", OF_TRL)
def test_the_scripts_of_trl_get_no_warning(run, saved, tmp_path, name):
    trl = pytest.importorskip("trl", reason="needs trl: run the tests without --no-torch")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/train.jsonl").write_text(jsonl(OF_TRL[name]))
    flags = f"--model_name_or_path {saved / 'chat'} --dataset_name data --output_dir out --use_cpu --bf16 false"
    flags += " --per_device_train_batch_size 2 --num_train_epochs 1 --report_to none"
    script, cache = Path(trl.__file__).parent / f"scripts/{name}.py", {"HF_DATASETS_CACHE": str(tmp_path / "cache")}
    done = run("--fail-on", "warning", "--", sys.executable, script, *flags.split(), environment=cache)
    assert (done.status, done.grave, "4 batches for training" in done.summary) == (0, {}, True), done.err
    assert f"at {name}.py:" in done.summary and {"labels", "mask"} <= set(done.checked), done.err
