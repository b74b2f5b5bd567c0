import copy

import pytest

from tests.support.quick import import_torch
from tests.support.running import library
from tests.support.tiny_models import tiny_config, tiny_model

TEMPLATE = (
    "{% for each in messages %}{{ each.role }}:\n{{ each.content }}{{ eos_token }}{% endfor %}"
    "{{ 'assistant:\n' if add_generation_prompt }}"
)


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Folders of tiny models with their tokenizers: "gpt2" has no PAD, "chat" has one, and "bert" classifies."""
    import_torch()
    root = tmp_path_factory.mktemp("models")
    kinds = {"gpt2": ("gpt2", "CausalLM"), "chat": ("llama", "CausalLM"), "bert": ("bert", "SequenceClassification")}
    for name, (family, head) in kinds.items():
        tokenizer = copy.deepcopy(library("demo:wordpiece" if name == "bert" else "demo:bpe"))
        if name == "chat":
            tokenizer.add_special_tokens({"pad_token": "<pad>"})
            tokenizer.chat_template = TEMPLATE
        ids = {f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("pad", "bos", "eos")}
        config = tiny_config(family, vocab_size=len(tokenizer), max_position_embeddings=64, **ids)
        tiny_model(config, f"AutoModelFor{head}").save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
    return root
