import json

import pytest
from transformers import AutoTokenizer

import tokviz
from tests.support.running import SMOL, folder_of, library
from tests.support.tab import Tab

TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"


def demo(template=None, **options):
    tokenizer = AutoTokenizer.from_pretrained(folder_of("demo:bpe"), **options)
    tokenizer.chat_template = template
    return tokenizer


def differences(a, b, texts=None):
    return {each["kind"]: each for each in tokviz.diff(a, b, texts).to_dict()["differences"]}


@pytest.mark.parametrize("name", ["demo:wordpiece", SMOL])
def test_a_saved_copy_is_the_same(name, cli, tmp_path):
    library(name).save_pretrained(tmp_path)
    status, out, _ = cli("diff", name, tmp_path, "--json")
    assert (status, json.loads(out)["same"], json.loads(out)["differences"]) == (0, True, [])


def test_what_a_format_cannot_state_and_a_templates_comments_and_spacing_are_no_difference():
    result = tokviz.diff(demo(TEMPLATE), demo().backend_tokenizer).to_dict()
    assert (result["same"], "chat template" in result["not_compared"]) == (True, True)
    assert differences(demo(TEMPLATE), demo("{# a comment #}" + TEMPLATE.replace("{{ m.role }}", "{{m.role}}"))) == {}


def test_an_added_token_is_named_and_only_the_texts_that_hold_it_are_counted():
    grown = demo()
    grown.add_tokens(["zorb"])
    found = differences(demo(), grown, ["the sky", "we sell zorb here", "a fox", "red"])
    assert list(found) == ["tokens-added", "data"]
    assert [found["data"][key] for key in ("count", "of", "stage")] == [1, 4, "added tokens"]
    assert (found["data"]["example"]["text"], found["data"]["example"]["b"]) == ("zorb", ["zorb"])
    assert list(differences(grown, demo())) == ["tokens-removed"]


def test_the_stage_that_differs_is_blamed_with_a_shortest_text():
    from tokenizers import normalizers

    lowered = demo()
    lowered.backend_tokenizer.normalizer = normalizers.Lowercase()
    found = differences(demo(), lowered)["texts"]
    assert (found["stage"], len(found["example"]["text"])) == ("normalizer", 1)
    assert found["example"]["b_ids"] == lowered(found["example"]["text"])["input_ids"]


def test_another_eos_and_a_doubled_opening_token_are_shown():
    assert "EOS id" in differences(demo(), demo(eos_token="a"))["special-ids"]["message"]
    once = "{{ eos_token }}" + TEMPLATE
    found = differences(demo(once), demo("{{ eos_token }}" + once))["chats"]
    assert (found["stage"], found["example"]["b"][:2]) == ("chat template", ["<|endoftext|>"] * 2)


def test_the_command_reads_data_and_exits_by_the_answer(cli, tmp_path):
    (data := tmp_path / "a.csv").write_text("id,text\n1,The sky\n2,A fox\n")
    status, out, _ = cli("diff", "demo:bpe", "demo:wordpiece", "--data", data)
    assert status == 1
    assert "your texts get other ids (2 of 2" in out
    assert cli("diff", "demo:bpe", "demo:nope")[0] == cli("diff", "demo:bpe", "demo:bpe", "--data", "none.csv")[0] == 2


def test_the_page_and_the_export_show_what_the_function_finds():
    result = tokviz.diff("demo:wordpiece", "demo:bpe", ["sky"])
    shown = Tab("compare").act("diff", pair=[0, 1]).data["diff"]["findings"]
    assert [each["headline"] for each in shown] == [each["message"] for each in result.to_dict()["differences"]] != []
    assert "tokenizers-differ" in result.to_html()
