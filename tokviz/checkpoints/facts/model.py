"""What a model's config files say about the batches it can take. No weights are read."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from tokviz.checkpoints.files import read_json

Kind = Literal["encoder", "decoder", "encoder-decoder"]

_POSITION_KEYS = ("max_position_embeddings", "n_positions", "max_seq_len", "max_target_positions")
# No config key tells these behaviours; only the modelling code does.
_COUNTS_FROM_PAD_ID = ("roberta", "camembert", "mpnet", "longformer", "data2vec-text", "xmod", "luke", "ibert")
_COUNTS_BY_MASK = ("opt", "biogpt")
_STARTS_FROM_LAST_LABEL = ("mbart", "plbart")


@dataclass(frozen=True)
class ModelFacts:
    name: str
    kind: Kind
    architecture: str | None
    # Rows of the embedding table.
    rows: int | None
    # The widest row that the model takes, or was trained on when its positions are not absolute.
    positions: int | None
    absolute_positions: bool
    # Whether left padding moves the positions of the real tokens.
    positions_follow_columns: bool
    pad_id: int | None
    stop_ids: tuple[int, ...]
    # For an encoder-decoder: the id that its decoder starts from, or whether it takes the target's last token for that.
    decoder_start_id: int | None
    starts_from_last_label: bool
    # A token classifier's number for each tag.
    label_ids: Mapping[str, int]
    # The special ids that the files themselves name, by file and role: ("config.json", "eos").
    declared_ids: Mapping[tuple[str, str], tuple[int, ...]]


def read_model_facts(folder: Path, name: str) -> ModelFacts | None:
    config = read_json(folder, "config.json", name)
    if not config:
        return None
    return describe_model(config, read_json(folder, "generation_config.json", name), name)


def describe_model(file: dict[str, Any], generation: dict[str, Any], name: str) -> ModelFacts:
    """The facts for the contents of `config.json` and `generation_config.json`."""
    config = _with_defaults(file)
    if isinstance(config.get("text_config"), dict):
        config |= {key: value for key, value in _with_defaults(config["text_config"]).items() if value is not None}
    architecture = next(iter(file.get("architectures") or ()), None)
    model_type = str(config.get("model_type"))
    pad_id = _number(config.get("pad_token_id"))
    positions = next(filter(None, (_number(config.get(key)) for key in _POSITION_KEYS)), None)
    skips_padding = any(family in model_type for family in _COUNTS_FROM_PAD_ID)
    if positions and skips_padding:
        positions -= (pad_id or 0) + 1
    absolute = positions is not None and _has_position_table(config)
    stops = generation.get("eos_token_id", config.get("eos_token_id"))
    return ModelFacts(
        name=name,
        kind=_kind(config, str(architecture)),
        architecture=architecture,
        rows=_number(config.get("vocab_size")),
        positions=positions,
        absolute_positions=absolute,
        positions_follow_columns=absolute and not skips_padding and model_type not in _COUNTS_BY_MASK,
        pad_id=pad_id,
        stop_ids=_ids(stops),
        decoder_start_id=_number(config.get("decoder_start_token_id")),
        starts_from_last_label=model_type in _STARTS_FROM_LAST_LABEL,
        label_ids=_label_ids(file.get("id2label")),
        declared_ids={
            (file_name, role): ids
            for file_name, content in (("config.json", file), ("generation_config.json", generation))
            for role in ("pad", "bos", "eos")
            if (ids := _ids(content.get(f"{role}_token_id")))
        },
    )


def _ids(value: object) -> tuple[int, ...]:
    return tuple(id for id in (value if isinstance(value, list) else [value]) if type(id) is int and id >= 0)


def _label_ids(names: object) -> dict[str, int]:
    return {str(name): int(id) for id, name in names.items() if id.isdecimal()} if isinstance(names, dict) else {}


def _number(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


def _with_defaults(config: dict[str, Any]) -> dict[str, Any]:
    """A config file leaves out whatever equals its class's default."""
    from transformers import AutoConfig

    try:
        defaults = AutoConfig.for_model(config["model_type"]).to_dict()
    except Exception:  # An unknown or composite model type has no defaults to offer.
        defaults = {}
    return {**defaults, **config}


def _kind(config: dict[str, Any], architecture: str) -> Kind:
    if config.get("is_encoder_decoder"):
        return "encoder-decoder"
    if architecture.endswith("ForMaskedLM") or config.get("use_bidirectional_attention") is True:
        return "encoder"
    if architecture.endswith(("ForCausalLM", "LMHeadModel")) or config.get("is_decoder"):
        return "decoder"
    # Under any other head, a key-value cache marks a decoder. The BERT family has one too, for `is_decoder`.
    bert_family = "type_vocab_size" in config or "mask_token_id" in config
    return "decoder" if "use_cache" in config and not bert_family else "encoder"


def _has_position_table(config: dict[str, Any]) -> bool:
    if any(value and ("rope" in key.split("_") or "rotary" in key) for key, value in config.items()):
        return False
    if config.get("alibi") or "attn_config" in config or config.get("position_biased_input") is False:
        return False
    if config.get("position_embedding_type") in ("rotary", "alibi"):
        return False
    return "relative_attention_num_buckets" not in config or "max_position_embeddings" in config
