"""A recording in format version 1, as plain data. It uses every key."""

import json

WORDS = ["[PAD]", "[UNK]", "[EOS]", "the", "sky", "is", "blue"]
OUT_OF_RANGE = {"type": "IndexError", "message": "index out of range in self"}
RAGGED = {"type": "ValueError", "message": "expected sequence of length 1 at dim 1 (got 2)"}


def _call(number, ids, error=None):
    return {
        "kind": "evaluation",
        "method": "forward",
        "where": "train.py:13",
        "is_direct": True,
        "number": number,
        "error": error,
        "tokenizers": ["t"],
        "model": "m",
        "fields": {"input_ids": [ids], "attention_mask": [[1] * len(ids)]},
        "shapes": {"input_ids": [1, len(ids)], "attention_mask": [1, len(ids)]},
        "floats": [],
        "given": {},
    }


def recording():
    model = {"type": "WordLevel", "vocab": {word: id for id, word in enumerate(WORDS)}, "unk_token": "[UNK]"}
    pipeline = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    settings = {"pad_token": "[PAD]", "unk_token": "[UNK]", "eos_token": "[EOS]", "padding_side": "right"}
    collator = {"kind": "collator", "method": "__call__", "where": "train.py:9", "is_direct": True, "error": RAGGED}
    collator |= {"tokenizers": ["t"], "given": {"rows": [{"input_ids": [3]}, {"input_ids": [3, 4]}]}}
    config = {"model_type": "gpt2", "architectures": ["GPT2LMHeadModel"], "vocab_size": 7, "n_positions": 8}
    whole = {
        "tokviz_recording": 1,
        "has_failed": True,
        "was_stopped": False,
        "calls": [_call(1, [3, 4]), _call(2, [3, 4, 5, 9], OUT_OF_RANGE), collator],
        "endings": [RAGGED | {"told": RAGGED["message"], "where": "train.py:9"}],
        "faults": [],
        "models": {
            "m": {
                "name": "someone/tiny",
                "class_name": "GPT2LMHeadModel",
                "config": config | {"pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 2},
                "generation": {"eos_token_id": 2},
                "rows": 7,
                "trained": [None, [3, 4]],
                "tables": ["wte", "lm_head"],
                "virtual_tokens": None,
                "sentence_limit": None,
            }
        },
        "tokenizers": {"t": {"name": "someone/tiny", "settings": settings, "vocabulary": "v"}},
        "vocabularies": {"v": {"tokenizer.json": {"text": json.dumps(pipeline)}, "notes.txt": {"base64": "aGk="}}},
        "originals": {"someone/tiny": "t"},
    }
    return json.loads(json.dumps(whole))
