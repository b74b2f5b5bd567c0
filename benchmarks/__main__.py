"""`python run.py bench`: print each ratio beside its target, and exit with 1 if one is missed."""

import sys
from urllib.parse import quote

from benchmarks import lengths
from benchmarks.checkpoints import check_and_load, scan_megabytes
from benchmarks.keystrokes import TEXT, Typist, medians
from tests.driving import ROOT, find_browser, open_browser, serving, streamlit_command
from tokviz.case import Case
from tokviz.checkpoints.reference import CHAT_MODEL
from tokviz.links import to_link

BERT = "google-bert/bert-base-uncased"
GPT2 = "openai-community/gpt2"
# Training draws the most: three grids, with labels.
TRAINING = {"checkpoint": "distilbert/distilgpt2", "texts": [TEXT, TEXT[:150]], "padding": True, "task": "train"}
# What is timed, what it is held against, and the most that the ratio may be.
TARGETS = [
    ("Explore", "five-line app", 2.5),
    ("Fix padding", "Explore, same case", 2.0),
    ("Chat", "Texts, same tokens", 1.5),
]


def measure() -> dict[str, float]:
    # Both servers start in the project's folder, so the five-line app has the same tuned Streamlit settings.
    five_lines = streamlit_command(ROOT / "benchmarks" / "five_lines.py")
    with serving() as (app, *_), serving(five_lines) as (plain, *_), open_browser() as browser:

        def typist(url: str, field: str = ".tv-editor textarea", results: str = ".tv-stage .tv-section") -> Typist:
            page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
            page.goto(url)
            return Typist(page, field, results)

        def link(path: str = "", **keys: object) -> str:
            return to_link(Case.from_dict(keys), app + path)

        return medians(
            {
                "five-line app": typist(f"{plain}?text={quote(TEXT)}", "input", '[data-testid="stText"]'),
                "Explore": typist(link(checkpoint=BERT, texts=[TEXT])),
                "Explore, same case": typist(link(**TRAINING)),
                "Texts, same tokens": typist(link(checkpoint=CHAT_MODEL, texts=[TEXT + " red blue"])),
                "Chat": typist(
                    link(checkpoint=CHAT_MODEL, chats=[[{"role": "user", "content": " ".join(TEXT.split()[:24])}]])
                ),
                "Fix padding": typist(link("fix-padding", **TRAINING), results=".tv-card"),
            }
        )


def show(name: str, value: float, against: str, base: float, unit: str, target: float) -> bool:
    print(
        f"  {name} {value:.0f} {unit} / {against} {base:.0f} {unit} = {value / base:.2f}x (target {target}x)",
        flush=True,
    )
    return value / base <= target


def keystrokes() -> list[bool]:
    if not find_browser():
        sys.exit("The keystroke benchmarks need Chromium or Chrome on PATH.")
    print("Keystroke to paint, about 50 tokens, median of 60 keys", flush=True)
    times = measure()
    return [show(name, times[name], against, times[against], "ms", target) for name, against, target in TARGETS]


def checkpoints() -> list[bool]:
    met = []
    for name in (BERT, GPT2, CHAT_MODEL):
        print(name)
        check, load = check_and_load(name)
        met.append(show("check", check, "loading", load, "ms", 5))
    print("Peak memory of a scan, copies of GPT-2's tokenizer")
    return [*met, show("50 folders", scan_megabytes(GPT2, 50), "5 folders", scan_megabytes(GPT2, 5), "MB", 1.3)]


def dataset() -> list[bool]:
    print("tokviz lengths on 400,000 rows with BERT, whole processes", flush=True)
    used = lengths.measure(BERT)
    own = used["lengths"]
    return [
        show("lengths", own.milliseconds, "bare script", used["bare script"].milliseconds, "ms", 1.25),
        show("lengths", own.milliseconds, "datasets.map", used["datasets.map"].milliseconds, "ms", 1),
        show("peak memory", own.megabytes, "40,000 rows", used["40,000 rows"].megabytes, "MB", 1.3),
    ]


GROUPS = {"keystrokes": keystrokes, "checkpoints": checkpoints, "dataset": dataset}
if unknown := set(sys.argv[1:]) - GROUPS.keys():
    sys.exit(f"There is no benchmark {unknown.pop()}: use {' or '.join(GROUPS)}.")
results = [met for group in sys.argv[1:] or GROUPS for met in GROUPS[group]()]
sys.exit(not all(results))
