import pytest

from tests.support.driving import eventually
from tests.support.quick import import_torch
from tests.support.running import DISTILGPT2, SST2, T5, run
from tests.support.tab import Tab
from tokviz import TokvizError
from tokviz.checkpoints import Policy
from tokviz.jobs import Job
from tokviz.proof import process
from tokviz.proof.queue import run_attention

torch = import_torch()
TEXTS = ["The sky is blue", "My favourite thing to cook on a cold day is soup"]
CASES = {DISTILGPT2: {"pad_fix": "eos-as-pad", "padding_side": "left"}, SST2: {}, T5: {}}


@pytest.mark.parametrize("name", CASES)
def test_the_weights_and_the_leak_equal_those_of_a_direct_run(name):
    from transformers import AutoModel

    batch = run(name, TEXTS, padding=True, **CASES[name]).batch
    found = run_attention(batch, 0, Policy(), lambda *_: None)
    model = AutoModel.from_pretrained(name, attn_implementation="eager").eval()
    ids, mask = (torch.tensor([field]) for field in (batch.rows[0].input_ids, batch.rows[0].attention_mask))
    real, reader = mask[0] == 1, model.encoder if name == T5 else model
    with torch.no_grad():
        masked, unmasked = (
            torch.cat(reader(ids, attention_mask=given, output_attentions=True).attentions)[:, :, real]
            for given in (mask, None)
        )
    assert torch.allclose(torch.tensor(found.masked)[:, :, real], masked, atol=1e-4)
    assert torch.allclose(torch.tensor(found.unmasked)[:, :, real], unmasked, atol=1e-4)
    assert torch.allclose(torch.tensor(found.leaks), unmasked[..., ~real].sum(-1).mean(-1), atol=1e-4)
    assert (found.on_padding(found.masked).max(), found.leaks.max() > 0.3) == (0, True)


def test_the_page_runs_on_request_and_then_follows_the_case_the_row_and_the_head():
    tab = Tab(checkpoint=DISTILGPT2, texts=TEXTS, padding=True, pad_fix="eos-as-pad")

    def result():
        eventually(lambda: "result" in tab.data["attention"], 300)
        return tab.data["attention"]["result"]

    assert tab.data["attention"] is None
    eventually(lambda: "offer" in tab.act("tab", tab="table", attention=True).data["attention"])
    tab.act("attend", row=0)
    assert "since it comes after them" in result()["says"]
    tab.visit.set({"padding_side": "left"})
    tab.act("head", layer=1, head=2)
    assert (result()["layer"], result()["head"], result()["shares"][0]) == (1, 2, "0%")
    assert result()["shares"][1] == f"{result()['leaks'][1][2]:.0%}"
    tab.act("attention-row", row=1)
    assert "has no padding" in result()["says"]


def test_a_row_too_wide_to_draw_is_refused():
    with pytest.raises(TokvizError, match="1 to 128 tokens"):
        run_attention(run(T5, ["a " * 200]).batch, 0, Policy(), lambda *_: None)


def test_a_cancelled_run_ends_the_models_process():
    process.stop()
    batch = run(T5, ["a"]).batch
    job = Job(lambda progress: run_attention(batch, 0, Policy(), progress))
    eventually(process.held_bytes)
    job.cancel()
    job.wait(60)
    assert (job.running, job.result, job.error, process.held_bytes()) == (False, None, None, 0)
