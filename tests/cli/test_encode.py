import json

import pytest

from tests.support.running import BERT, GPT2, command, run


def test_json_is_the_report_and_flags_are_the_cases_keys(cli):
    status, out, _ = cli("encode", BERT, "a", "b c d", "--padding", "max_length", "--max-length", 4, "--truncation",
                         "true", "--truncation-side", "left", "--no-add-special-tokens", "--json")  # fmt: skip
    keys = {"padding": "max_length", "max_length": 4, "truncation": True, "truncation_side": "left"}
    assert (status, json.loads(out)) == (0, run(BERT, ["a", "b c d"], add_special_tokens=False, **keys).to_dict())


def test_padding_and_truncation_work_as_bare_flags(cli):
    assert cli("encode", GPT2, "a b c", "--truncation", "--max-length", 2, "--ids")[1] == "64 275\n"
    assert cli("encode", BERT, "a", "a b", "--ids", "--padding")[1] == "101 1037 102 0\n101 1037 1038 102\n"


@pytest.mark.parametrize("flags", [["--add-special-tokens", "false"], ["--add_special_tokens=False"]])
def test_a_switch_may_be_typed_as_the_librarys_argument(cli, flags):
    assert cli("encode", BERT, "--ids", *flags, "--", "a", "--a_b")[1] == "1037\n1011 1011 1037 1035 1038\n"


def test_a_huge_batch_is_drawn_in_part_and_says_so(cli):
    out = cli("encode", "demo:wordpiece", "a " * 1500, *["a"] * 69)[1]
    assert "Only the first 64 rows and 1,000 tokens of each are drawn" in out
    assert "text 65" not in out


def test_count_and_ids_print_only_that_and_stdin_is_taken_as_it_is(cli):
    assert cli("encode", GPT2, "-", "--ids", stdin=b"Hello\r\n") == (0, "15496 201 198\n", "")
    assert cli("encode", BERT, "a", "a b", "--padding", "longest", "--count") == (0, "3\n4\n", "")


def test_the_exit_status_follows_the_findings(cli):
    assert cli("encode", GPT2, "a", "--padding", "true")[0] == 1
    assert cli("encode", BERT, "🤗")[0] == 0
    assert cli("encode", BERT, "🤗", "--fail-on", "warning")[0] == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Give a checkpoint"),
        ([BERT], "and then a text"),
        ([BERT, "a", "--padding", "long"], "padding is “long”"),
        ([BERT, "a", "--ids", "--count"], "give one"),
        (["--case", "missing.json"], "cannot be read"),
        ([BERT, "-"], "not UTF-8"),
    ],
)
def test_a_wrong_call_gets_one_sentence_and_status_2(cli, arguments, words):
    status, out, err = cli("encode", *arguments, stdin=b"\xe9")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert words in err


def test_one_bad_case_in_a_file_does_not_stop_the_rest(cli, tmp_path):
    good = json.dumps({"checkpoint": GPT2, "texts": ["Hello"]})
    (tmp_path / "cases.jsonl").write_text("\n".join([good, '{"checkpoint": "demo:none", "texts": ["a"]}', "{", good]))
    status, out, _ = cli("encode", "--case", tmp_path / "cases.jsonl", "--json")
    assert (status, [next(iter(json.loads(line))) for line in out.splitlines()]) == (
        2,
        ["rows", "error", "error", "rows"],
    )


def test_the_drawing_says_in_words_what_colour_would_show(cli):
    out = cli("encode", BERT, "red green blue", "red", "--padding", "max_length", "--max-length", 4, "--truncation")[1]
    assert "red│ green│ «cut: blue»" in out
    assert "attention_mask     1    1     1     0" in out
    assert "fix: Set max_length to 5  (--max-length 5)" in out


@pytest.mark.parametrize("environment", [{}, {"FORCE_COLOR": "1", "NO_COLOR": "1"}], ids=["piped", "NO_COLOR"])
def test_output_is_plain_and_a_text_cannot_steer_the_terminal(environment):
    status, out, err = command("encode", "demo:bpe", "[bold]a\x1b[31m :smile:", **environment)
    assert (status, err) == (0, "")
    assert "\x1b" not in out
    assert "[bold]a<U+001B>[31m :smile:" in out.replace("│", "")


def test_every_input_mode_has_flags(cli, tmp_path):
    def rows(*arguments, **options):
        return json.loads(cli("encode", *arguments, "--json", **options)[1])["rows"]

    assert rows(BERT, "a", "--pair", "b") == run(BERT, ["a"], pairs=["b"]).to_dict()["rows"]
    assert rows(GPT2, "a b", "--words", "--add-prefix-space")[0]["tokens"] == ["Ġa", "Ġb"]
    assert rows(GPT2, "a", "--completion", " b", "--task", "train", "--label-rule", "answer")[0]["labels"] == [
        -100,
        275,
    ]
    (tmp_path / "t.jinja").write_text("{{ messages[0].content }}{{ tools[0].name }}{{ x }}")
    (tmp_path / "tools.json").write_text('[{"name": " b"}]')
    options = ["--chat-template", tmp_path / "t.jinja", "--tools", tmp_path / "tools.json"]
    chat = b'[{"role": "user", "content": "a"}]'
    found = rows(GPT2, "--chat", "-", *options, "--chat-template-kwargs", '{"x": " c"}', stdin=chat)
    assert found[0]["tokens"] == ["a", "Ġb", "Ġc"]


def test_audit_reads_a_printed_batch_and_fails_on_an_error(cli):
    status, out, _ = cli("audit", BERT, "-", stdin="tensor([[101, 1037, 102]])".encode("utf-16"))
    assert status == 0
    assert "[CLS] a [SEP]" in out
    status, out, _ = cli("audit", BERT, "-", "--json", stdin=b"[101, 99999, -100]")
    assert (status, json.loads(out)["findings"][0]["code"]) == (1, "id-out-of-range")
    assert cli("audit", BERT, "-", stdin=b"tensor([101, ..., 102])")[0] == 2


def test_a_mistyped_command_is_told_the_nearest_one(cli):
    status, _, error = cli("encod", "demo:bpe", "a")
    assert status == 2
    assert "'encode'" in error
