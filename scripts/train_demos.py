"""Train demo:wordpiece and demo:bpe on demo_text.txt.

The trainers break ties in no fixed order, so a new run can give other ids. Saved cases that name a demo
still open, but show different rows.
"""

import json
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

HERE = Path(__file__).parent
DEMOS = HERE.parent / "tokviz" / "checkpoints" / "demos"
LINES = (HERE / "demo_text.txt").read_text(encoding="utf-8").splitlines()
LIMIT = 128


def train_wordpiece() -> None:
    specials = {f"{name.lower()}_token": f"[{name}]" for name in ("PAD", "UNK", "CLS", "SEP", "MASK")}
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.train_from_iterator(
        LINES, trainers.WordPieceTrainer(vocab_size=600, special_tokens=list(specials.values()))
    )
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    save(
        "wordpiece",
        tokenizer,
        {**specials, "model_input_names": ["input_ids", "token_type_ids", "attention_mask"]},
        {
            "model_type": "bert",
            "architectures": ["BertForMaskedLM"],
            "max_position_embeddings": LIMIT,
            "hidden_size": 48,
            "num_hidden_layers": 2,
        },
    )


def train_bpe() -> None:
    end = "<|endoftext|>"
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.ByteLevel(trim_offsets=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(
        LINES, trainers.BpeTrainer(vocab_size=800, special_tokens=[end], initial_alphabet=alphabet)
    )
    save(
        "bpe",
        tokenizer,
        {"bos_token": end, "eos_token": end, "model_input_names": ["input_ids", "attention_mask"]},
        {
            "model_type": "gpt2",
            "architectures": ["GPT2LMHeadModel"],
            "n_positions": LIMIT,
            "n_embd": 48,
            "n_layer": 2,
            "bos_token_id": 0,
            "eos_token_id": 0,
        },
    )


def save(name: str, tokenizer: Tokenizer, tokenizer_config: dict[str, object], config: dict[str, object]) -> None:
    """The config describes a model that was never trained, so that the findings have one to reason about."""
    folder = DEMOS / name
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    files = {
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "model_max_length": LIMIT,
            **tokenizer_config,
        },
        "config.json": {**config, "vocab_size": tokenizer.get_vocab_size()},
    }
    for file, content in files.items():
        (folder / file).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    train_wordpiece()
    train_bpe()
