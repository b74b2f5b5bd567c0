"""Explore gives each call of a real run the findings of the run's report."""

import base64
from contextlib import suppress

import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

import tokviz
from tests.support.quick import import_torch
from tests.support.tab import Tab

torch = import_torch()


def test_each_call_has_the_runs_findings_until_it_is_changed(saved, tmp_path):
    tokenizer, model = (auto.from_pretrained(saved / "chat") for auto in (AutoTokenizer, AutoModelForCausalLM))
    tokenizer.add_tokens(["<new>"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    model.train().get_input_embeddings().requires_grad_(False)
    with tokviz.watch() as run:
        for text in ("the sky" + tokenizer.eos_token, "the sky", "the <new>" + tokenizer.eos_token):
            batch = tokenizer([text], return_tensors="pt")
            model(**batch, labels=batch["input_ids"])
        with suppress(ValueError):
            tokenizer(["the", "the sky is blue"], return_tensors="pt")
    run.result._report.recording.save(tmp_path / "kept")
    tab = Tab().act("open", name="kept", content=base64.b64encode((tmp_path / "kept").read_bytes()).decode())

    def shown():
        return {(each["code"], each["severity"]) for each in tab.data["report"]["findings"]}

    steps = [shown() for at in range(len(tab.data["run"]["calls"])) if tab.act("call", to=at)]
    assert set().union(*steps) == {(each.code, each.severity) for each in run.result.findings}
    assert ("ragged-batch", "error") in steps[0] and ("new-token-frozen", "warning") in steps[1]
    assert ("eos-not-learned", "note") in steps[2]
    tab.act("call", to=2).visit.set({"added_tokens": ["<other>"]})
    assert ("eos-not-learned", "warning") in shown()
    fix = tab.act("call", to=0).data["report"]["findings"][0]["fixes"][0]["label"]
    tab.act("fix", code="ragged-batch", label=fix)
    assert ("ragged-batch", "error") not in shown() and tab.data["run"]["isChanged"]
    assert tab.act("undo") and shown() == steps[0]


def test_a_run_without_a_call_does_not_open():
    with tokviz.watch() as run:
        pass
    with pytest.raises(tokviz.TokvizError, match="No batch was recorded"):
        run.result.open()
