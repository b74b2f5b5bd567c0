"""Each example's own script is run with the real library, which must say what the example says."""

import logging
import traceback

import pytest

from tests.support.processors import processed, smolvlm
from tests.support.quick import import_torch
from tests.support.running import execute, folder_of, library, run_case
from tests.support.tab import Tab
from tokviz.case import Case
from tokviz.tracebacks.known import KNOWN_ERRORS, known_in
from tokviz.tracebacks.reading import TracebackError, refuse_traceback

torch = import_torch()
each_error = pytest.mark.parametrize("error", KNOWN_ERRORS, ids=lambda error: error.title)
LAYERS = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
# A GPU's assert cannot be raised without one. Torch has these words for the same fault on the CPU.
ON_THE_CPU = {"CUDA error: device-side assert triggered": "IndexError: Target -1 is out of bounds."}


def model_of(case, auto):
    """The checkpoint's own vocabulary, positions and special ids, with small random layers."""
    import transformers

    config = transformers.AutoConfig.from_pretrained(folder_of(case.checkpoint))
    for part in (config.text_config, config.vision_config) if case.chats else (config,):
        part.update({**LAYERS, "intermediate_size": 16, "num_key_value_heads": 2, "head_dim": 8})
    return getattr(transformers, auto).from_config(config).float().eval()


def use(case):
    """What a program does with the case."""
    if case.chats and case.truncation is None:
        return library(case.checkpoint).apply_chat_template(list(case.chats[0]), chat_template=case.chat_template)
    if case.chats:
        batch = processed(smolvlm(), list(case.chats), True, return_tensors="pt")
        cut = {name: batch[name][:, : case.max_length] for name in ("input_ids", "attention_mask")}
        return model_of(case, "AutoModelForImageTextToText")(**{**batch, **cut})
    batch = {name: torch.as_tensor(value) for name, value in execute(run_case(case).python)["batch"].items()}
    if case.task == "generate":
        return model_of(case, "AutoModelForCausalLM").generate(**batch, max_new_tokens=1)
    auto = {"classify": "AutoModelForSequenceClassification", "train": "AutoModelForCausalLM"}
    return model_of(case, auto.get(case.task, "AutoModel"))(**batch)


@pytest.fixture
def printed(caplog):
    """What the library logs and raises for a case."""
    logger = logging.getLogger("transformers")
    logger.addHandler(caplog.handler)

    def run(case):
        caplog.clear()
        try:
            with torch.no_grad(), caplog.at_level(logging.WARNING, "transformers"):
                use(case)
        except (ValueError, IndexError, RuntimeError):
            return caplog.text + traceback.format_exc()
        return caplog.text

    yield run
    logger.removeHandler(caplog.handler)


@each_error
def test_the_library_says_the_message_and_what_it_prints_leads_back_to_the_example(error, printed):
    said = printed(Case.from_dict(error.case))
    assert ON_THE_CPU.get(error.message, error.message) in said
    assert error in known_in(error.message)
    with pytest.raises(TracebackError) as refusal:
        refuse_traceback(said)
    assert error in refusal.value.known


@each_error
def test_an_example_opens_with_its_message_and_one_click_mends_it_or_shows_the_models_code(error, printed):
    tab = Tab().act("example", title=error.title)
    assert tab.data["said"] == error.message
    if error.shows is None:
        tab.act(**tab.data["notices"][0]["ways"][0][1])
    else:
        finding = tab.visit.report().findings[0]
        fix = finding.fixes[0]
        assert finding.code == error.shows
        if not (fix.set or fix.unset):
            assert "model." in fix.code
            return
        tab.act("fix", code=finding.code, label=fix.label)
    assert (tab.data["said"], tab.problem) == (None, "")
    said = printed(tab.visit.case())
    assert "Traceback" not in said
    assert error not in known_in(said)
