"""`python run.py bench`: print each ratio beside its target, and exit with 1 if one is missed."""

import compileall
import sys
from statistics import mean

import tokviz
from benchmarks import auditing, classroom, lengths, pages, recording, reports
from benchmarks.checkpoints import check_and_load, scan_megabytes
from benchmarks.pictures import measure as of_pictures
from benchmarks.processes import Usage
from benchmarks.texts import messy_rows, plain_rows
from tests.support.running import BERT, GPT2, SMOL


def show(name: str, value: float, against: str, base: float, unit: str, target: float) -> bool:
    met = value / base <= target
    figures = f"{name} {value:.0f} {unit} / {against} {base:.0f} {unit} = {value / base:.3g}x"
    print(f"  {figures} (at most {target}x){'' if met else ' MISSED'}", flush=True)
    return met


def compare(times: dict[str, float], *targets: tuple[str, str, float]) -> list[bool]:
    """Each target is what is timed, what it is held against, and the most that the ratio may be."""
    return [show(name, times[name], against, times[against], "ms", most) for name, against, most in targets]


def keystrokes() -> list[bool]:
    print("Keystroke to paint, about 50 tokens", flush=True)
    return compare(
        pages.keystrokes(),
        *((place, "five-line app", 1.2) for place in pages.PLACES),
        ("Fix padding", "Explore, same case", 2),
        ("Chat", "Texts, same tokens", 1.5),
    )


def long() -> list[bool]:
    print("Keystroke to paint in a long text", flush=True)
    times, floor = pages.long_text(), "bare call and five-line app"
    print(f"  the key shows in its field after {times['the key in its field']:.0f} ms")
    return compare(times, ("100,000 tokens", floor, 1.5), ("cut to 512", floor, 1.5))


def start() -> list[bool]:
    print("From starting a process to the answer, with the checkpoint in the cache", flush=True)
    met = compare(pages.first_ids(), ("tokviz serve", "five-line app", 0.7))
    for name in (BERT, GPT2):
        print(name)
        met += compare(reports.counts(name), ("encode --count", "AutoTokenizer script", 0.6))
    return met


def toggles() -> list[bool]:
    print("A click on a setting to paint", flush=True)
    return compare(pages.toggles(), ("10,000 tokens", "EncodingVisualizer", 0.2), ("64 x 512", "Styler", 0.05))


def report() -> list[bool]:
    print("A whole report with BERT, and starting tokviz", flush=True)
    return [
        *compare(reports.milliseconds(), ("64 x 512", "bare call", 4), ("320 x 512", "32 x 512", 12)),
        show("320 x 512", reports.megabytes(320), "32 x 512", reports.megabytes(32), "MB", 12),
        *compare(
            reports.starts(),
            ("tokviz --help", "importing AutoTokenizer", 0.25),
            ("import tokviz", "importing AutoTokenizer", 0.25),
        ),
    ]


def shared() -> list[bool]:
    print("30 visitors typing on three checkpoints, from sending a change to receiving its rows", flush=True)
    outcomes = classroom.measure()
    for name, each in outcomes.items():
        times = f"median {each.percentile(50):.0f} ms, 95th percentile {each.percentile(95):.0f} ms"
        print(f"  {name}: {len(each.milliseconds):,} replies, {each.wrong} wrong, {times}")
    usual, beside = outcomes["class"], outcomes["class beside a heavy case"]
    memory = usual.megabytes
    return [
        not any(each.wrong for each in outcomes.values()),
        show("95th percentile beside a heavy case", beside.percentile(95), "without", usual.percentile(95), "ms", 2),
        show("memory in the last minute", mean(memory[-60:]), "the second", mean(memory[60:120]), "MB", 1.05),
    ]


def checkpoints() -> list[bool]:
    met = []
    for name in (BERT, GPT2, SMOL):
        print(name)
        check, load = check_and_load(name)
        met.append(show("check", check, "loading", load, "ms", 5))
    print("Peak memory of a scan, copies of GPT-2's tokenizer")
    return [*met, show("50 folders", scan_megabytes(GPT2, 50), "5 folders", scan_megabytes(GPT2, 5), "MB", 1.3)]


def _lengths(used: dict[str, Usage], *targets: tuple[str, float]) -> list[bool]:
    times, quarter = {name: each.milliseconds for name, each in used.items()}, "a quarter of the rows"
    return [
        *compare(times, *(("lengths", against, most) for against, most in targets)),
        show("peak memory", used["lengths"].megabytes, quarter, used[quarter].megabytes, "MB", 1.3),
    ]


def texts() -> list[bool]:
    print("tokviz lengths on 400,000 texts with BERT, whole processes", flush=True)
    return _lengths(lengths.of_texts(BERT, plain_rows()), ("bare script", 1.25))


def messy() -> list[bool]:
    print("tokviz lengths on 400,000 messy texts with BERT, whole processes", flush=True)
    return _lengths(lengths.of_texts(BERT, messy_rows()), ("bare script", 2))


def chats() -> list[bool]:
    print("tokviz lengths on 20,000 chats with SmolLM2, whole processes", flush=True)
    return _lengths(lengths.of_chats(SMOL), ("datasets.map", 1), ("on one core", 0.65))


def pictures() -> list[bool]:
    print("tokviz lengths on 10,000 chats with pictures of 36 sizes, with SmolVLM", flush=True)
    return _lengths(of_pictures(), ("the processor on each", 0.2))


def audit() -> list[bool]:
    print("tokviz.audit on an SFTTrainer with 5,000 rows", flush=True)
    times = {size: auditing.milliseconds(size) for size in auditing.SIZES}
    return [
        *(
            show(size, taken, "the trainer's preparation", preparing, "ms", 1.5)
            for size, (taken, preparing) in times.items()
        ),
        show("peak memory, 3,000 rows", auditing.megabytes(3_000), "300 rows", auditing.megabytes(300), "MB", 1.3),
    ]


def run() -> list[bool]:
    print("tokviz run on a loop with a tiny model", flush=True)
    alone, recorded = recording.start_milliseconds()
    bare_step, step, early, late = recording.steps()
    return [
        show("to the first step", recorded, "alone, plus 0.3 s", alone + 300, "ms", 1),
        show("a later step", step, "without the recorder", bare_step, "µs", 1.02),
        show("peak memory, 10,000 steps", late, "200 steps", early, "MB", 1.02),
    ]


GROUPS = {
    group.__name__: group
    for group in (
        *(keystrokes, long, start, toggles, report, checkpoints),
        *(texts, messy, chats, pictures, audit, run, shared),
    )
}
if unknown := set(sys.argv[1:]) - GROUPS.keys():
    sys.exit(f"There is no benchmark {unknown.pop()}: use {' or '.join(GROUPS)}.")
# pip compiled the libraries that tokviz is held against, and PYTHONDONTWRITEBYTECODE would keep tokviz from following.
compileall.compile_dir(tokviz.__path__[0], quiet=1)
results = [met for group in sys.argv[1:] or GROUPS for met in GROUPS[group]()]
sys.exit(not all(results))
