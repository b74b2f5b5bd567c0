import json

import pytest

import tokviz

FRAMES = 'Traceback (most recent call last):\n  File "train.py", line 9, in <module>\n    model(**batch)\n'
BATCHES = "ValueError: Cannot handle batch sizes > 1 if no padding token is defined.\n"
TITLE = "My classifier takes no batch"
KNOWN = {
    "plain": (FRAMES + BATCHES, TITLE),
    "its last line": (BATCHES, TITLE),
    "without the type": (BATCHES.partition(": ")[2], TITLE),
    "of a rank": ("".join(f"[rank1]: {line}\n" for line in (FRAMES + BATCHES).splitlines()), TITLE),
    "after a long log": ("step done, all is well\n" * 20_000 + FRAMES + BATCHES + "wandb: synced\n" * 20, TITLE),
    "a notebook's": (
        "\x1b[0;31mValueError\x1b[0m     Traceback (most recent call last)\nCell In[3], line 1\n----> 1 f()\n"
        + BATCHES,
        TITLE,
    ),
    "wrapped": (FRAMES + "ValueError: Cannot handle batch\nsizes > 1 if no padding token\nis defined.", TITLE),
    "a logged warning": (
        "[WARNING|utils.py:12] 2025-03-01 10:00:00,120 >> The attention mask is not set and cannot be inferred from",
        "generate() asks for the attention mask",
    ),
    "a GPU's": (FRAMES + "torch.AcceleratorError: CUDA error: device-side assert triggered", "“device-side assert”"),
    "another length": (
        "RuntimeError: The expanded size of the tensor (1203) must match the existing size (514) at non-singleton "
        "dimension 1.",
        "must match 512",
    ),
}
UNKNOWN = [
    FRAMES + "KeyError: 'text'",
    "KeyError: 0",
    FRAMES
    + "RuntimeError: The size of tensor a (3) must match the size of tensor b (512) at non-singleton dimension 1",
    FRAMES + "IndexError: list index out of range",
]


@pytest.mark.parametrize("form", KNOWN)
def test_a_known_error_leads_to_its_example_and_to_tokviz_run(cli, tmp_path, form):
    text, title = KNOWN[form]
    (log := tmp_path / "train.log").write_text(text, encoding="utf-8")
    (wide := tmp_path / "error.txt").write_text(text, encoding="utf-16")
    for arguments in (["demo:bpe", "-"], ["demo:bpe", log], ["demo:bpe", wide, log], [log], ["-"]):
        status, out, said = cli("audit", *arguments, stdin=text.encode())
        assert (status, out, title in said, "tokviz run -- " in said) == (2, "", True, True)
    for given in (text, log):
        with pytest.raises(tokviz.TokvizError, match="tokviz run -- ") as refusal:
            tokviz.audit(given)
        assert title in str(refusal.value)


@pytest.mark.parametrize("text", UNKNOWN)
def test_an_unknown_error_gets_no_guess_and_still_leads_to_tokviz_run(cli, text):
    status, _, said = cli("audit", "demo:bpe", "-", stdin=text.encode())
    assert (status, "makes no guess" in said, "Examples" in said, "tokviz run -- " in said) == (2, True, False, True)


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("issues.jsonl", (json.dumps({"text": FRAMES + BATCHES}) + "\n") * 3, []),
        ("issues", (json.dumps({"text": BATCHES}) + "\n") * 3, []),
        ("issues.csv", f'text\n"It fails:\n{BATCHES}"\n', []),
        ("questions.txt", "Why do I get index out of range in self?\nWhat is a traceback?\n", []),
        ("book.txt", "Some prose.\n" * 50 + FRAMES + BATCHES + "More prose.\n" * 200, []),
        ("error.txt", FRAMES + BATCHES, ["--shape", "plain"]),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_data_that_quotes_an_error_is_still_measured(cli, tmp_path, name, text, flags):
    (tmp_path / name).write_text(text)
    assert cli("audit", "demo:bpe", tmp_path / name, *flags)[0] == 0
