import base64

import pytest

from tests.support.quick import import_torch
from tests.support.running import BERT, DISTILGPT2, GPT2, ROBERTA, execute, run
from tests.support.tab import Tab
from tokviz.snippets.fix_script import fix_script


def switched(**case):
    tab = Tab(**case)
    assert tab.data["report"]
    return tab.act("mode", mode="batch")


@pytest.mark.parametrize("returns_mask", [True, False])
def test_paste_ids_starts_with_a_mask_only_if_the_call_returned_one(returns_mask):
    tab = switched(texts=["the", "the red sky"], padding=True, return_attention_mask=returns_mask)
    assert ("attention_mask" in tab.visit.case().batch) == returns_mask
    assert [each.code for each in tab.visit.report().findings] == ([] if returns_mask else ["mask-mismatch"])


@pytest.mark.parametrize("returns_types", [True, False])
def test_paste_ids_starts_with_the_token_types_and_the_answer_of_the_call(returns_types):
    tab = switched(texts=["the"], pairs=["the sky"], answer_spans=["sky"], return_token_type_ids=returns_types)
    batch = tab.visit.case().batch
    assert ("token_type_ids" in batch, batch["start_positions"]) == (returns_types, [4])


@pytest.mark.parametrize(
    ("name", "expected"),
    [(BERT, ["[CLS] (101)", "[SEP] (102)"]), (ROBERTA, ["<s> (0)", "</s> (2)"]), (GPT2, [None, None])],
)
def test_the_checkpoint_table_lists_cls_and_sep_where_there_are_such(name, expected):
    tables = Tab("checkpoint", checkpoint=name, texts=["a"]).data["inspection"]["tables"]
    roles = {cells[0]: cells[1] for cells, _ in tables[1]["rows"]}
    assert [roles.get("CLS"), roles.get("SEP")] == expected


def test_an_unused_id_is_no_token(tmp_path):
    pytest.importorskip("tiktoken")
    ranks = {bytes([byte]): byte for byte in range(256)} | {b"ab": 257}
    file = tmp_path / "gap.tiktoken"
    file.write_text("".join(f"{base64.b64encode(token).decode()} {rank}\n" for token, rank in ranks.items()))
    tab = Tab("checkpoint", checkpoint=str(file), texts=["a"])
    assert [tab.act("search", query=id, only="all").data["vocabulary"]["total"] for id in ("256", "257")] == [0, 1]
    assert "257 tokens, and 1 unused id" in str(tab.data["inspection"]["tables"][0])
    pasted = Tab(checkpoint=str(file), batch={"input_ids": [[97, 256]]})
    assert "no token for 256" in pasted.data["report"]["batch"]["standIn"]


def test_a_new_classification_head_has_two_classes(tmp_path, monkeypatch, capsys):
    import_torch()
    monkeypatch.chdir(tmp_path)
    batch = run(DISTILGPT2, ["Hi", "A longer text"], padding=True, pad_fix="eos-as-pad", task="classify").batch
    logits = execute(fix_script(batch))["output"].logits
    assert logits.shape == (2, 2)
    assert str(logits.softmax(-1)) in capsys.readouterr().out
