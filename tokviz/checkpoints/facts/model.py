"""What a model's config files say about the batches it can take. No weights are read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from tokviz.checkpoints.files import read_json
from tokviz.recorder.models import describe

Kind = Literal["encoder", "decoder", "encoder-decoder"]
# The cell whose state stands for the whole row: the first, the last, or the real tokens that the mask names.
Pooling = Literal["first", "last", "mask"]

_POSITION_KEYS = (
    "max_position_embeddings", "n_positions", "max_seq_len", "max_target_positions", "max_encoder_position_embeddings",
)  # fmt: skip
# No config key tells these behaviours, only the modelling code. The tests hold the lists against tiny models.
_COUNTS_FROM_PAD_ID = (
    "roberta", "camembert", "mpnet", "longformer", "data2vec-text", "xmod", "luke", "ibert", "markuplm", "lilt", "esm",
    "layoutlmv3",
)  # fmt: skip
# These also skip PAD ids, but compute their table, which grows as it is needed.
_GROWS_FROM_PAD_ID = ("m2m_100", "nllb-moe", "fsmt", "seamless_m4t", "seamless_m4t_v2")
_COUNTS_BY_MASK = ("opt",)
_HAS_NO_TABLE = ("roformer",)
_IGNORES_THE_MASK = ("rwkv", "cpmant", "fnet")
_LARGEST_TABLE = 100_000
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
    # Whether it does so if the padding is another id than PAD.
    positions_follow_ids: bool
    ignores_mask: bool
    pooling: Pooling
    # The length at which sentence-transformers cuts, for a checkpoint of that library.
    sentence_limit: int | None
    # Rows of the table of token types.
    types: int | None
    pad_id: int | None
    # What `generate` takes for PAD, and where it stops.
    generation_pad_id: int | None
    stop_ids: tuple[int, ...]
    # For an encoder-decoder: the id that its decoder starts from, or whether it takes the target's last token for that.
    decoder_start_id: int | None
    starts_from_last_label: bool
    # A token classifier's number for each tag.
    label_ids: Mapping[str, int]
    # The special ids that the files themselves name, by file and role: ("config.json", "eos").
    declared_ids: Mapping[tuple[str, str], tuple[int, ...]]
    image_id: int | None = None
    # Whether these are of an object in memory. A model may have been changed since its files were read.
    is_live: bool = False
    # What prompt tuning puts before each row. `positions` is the room that is left.
    virtual_tokens: int = 0

    @property
    def skips_padding(self) -> bool:
        """Whether it counts positions over the real tokens alone."""
        return (self.absolute_positions or self.positions_follow_ids) and not self.positions_follow_columns


def read_model_facts(folder: Path, name: str) -> ModelFacts | None:
    config = read_json(folder, "config.json", name)
    if not config:
        return None
    has_generation = (folder / "generation_config.json").is_file()
    facts = describe_model(config, read_json(folder, "generation_config.json", name) if has_generation else None, name)
    pooling = read_json(folder, "1_Pooling/config.json", name)
    return replace(
        facts,
        sentence_limit=_number(read_json(folder, "sentence_bert_config.json", name).get("max_seq_length")),
        pooling=_sentence_pooling(pooling) if pooling else facts.pooling,
    )


class LiveModel(BaseModel):
    """What `recorder.models.describe` tells of a model or a config in memory."""

    name: str = ""
    class_name: str = ""
    config: dict[str, Any]
    generation: dict[str, Any] | None = None
    rows: int | None = None
    # For the embeddings and the head that writes: the ids whose rows are trained, or None for all.
    trained: tuple[frozenset[int] | None, frozenset[int] | None] = (None, None)
    # What an adapter's config calls those two.
    tables: tuple[str, ...] = ()
    virtual_tokens: int | None = None
    sentence_limit: int | float | None = None


def live_model(model: Any) -> LiveModel | None:
    return LiveModel.model_validate(described) if (described := describe(model)) else None


def describe_live_model(model: Any) -> ModelFacts | None:
    return live_facts(live) if (live := live_model(model)) else None


def live_facts(model: LiveModel) -> ModelFacts:
    facts, virtual = describe_model(model.config, model.generation, "your model"), model.virtual_tokens or 0
    positions = facts.positions and facts.positions - virtual
    facts = replace(facts, is_live=True, rows=model.rows or facts.rows, virtual_tokens=virtual, positions=positions)
    cut = _number(model.sentence_limit)
    if cut and cut <= (positions or cut):  # sentence-transformers lets no longer row through.
        return replace(facts, sentence_limit=cut, positions=None, absolute_positions=False)
    return facts


def describe_model(file: dict[str, Any], generation: dict[str, Any] | None, name: str) -> ModelFacts:
    """The facts for the contents of `config.json` and, if there is one, `generation_config.json`."""
    config, nested = _with_defaults(file), _text_config(file)
    outer = {key: config.get(key) for key in ("is_encoder_decoder", "decoder_start_token_id") if config.get(key)}
    if part := _text_config(config):
        config |= {key: value for key, value in _with_defaults(part).items() if value is not None} | outer
    # As in the library: that file alone if it exists, and otherwise what config.json itself spells out.
    generating = {**nested, **{key: value for key, value in file.items() if value is not None}}
    generating = generating if generation is None else generation
    architecture = next(iter(file.get("architectures") or ()), None)
    model_type = str(config.get("model_type"))
    pad_id = _number(config.get("pad_token_id"))
    positions = next(filter(None, (_number(config.get(key)) for key in _POSITION_KEYS)), None)
    has_table = positions is not None and positions < _LARGEST_TABLE and _has_position_table(config)
    skips_padding = has_table and any(family in model_type for family in _COUNTS_FROM_PAD_ID)
    if positions and skips_padding:
        positions -= (pad_id or 0) + 1
    grows, kind = model_type in _GROWS_FROM_PAD_ID, _kind(config, str(architecture))
    return ModelFacts(
        name=name,
        kind=kind,
        architecture=architecture,
        rows=_number(config.get("vocab_size")),
        positions=positions,
        absolute_positions=has_table and not grows,
        positions_follow_columns=has_table and not (skips_padding or grows or model_type in _COUNTS_BY_MASK),
        positions_follow_ids=skips_padding or grows,
        ignores_mask=model_type in _IGNORES_THE_MASK,
        pooling=_pooling(config, kind),
        sentence_limit=None,
        types=_number(config.get("type_vocab_size")),
        pad_id=pad_id,
        generation_pad_id=_number(generating.get("pad_token_id")),
        stop_ids=_ids(generating.get("eos_token_id")),
        decoder_start_id=_number(config.get("decoder_start_token_id")),
        starts_from_last_label=model_type in _STARTS_FROM_LAST_LABEL,
        image_id=_number(config.get("image_token_id") or config.get("image_token_index")),
        label_ids=_label_ids(file.get("id2label")),
        declared_ids={
            (file_name, role): ids
            for file_name, contents in (
                ("config.json", (file, nested)),
                ("generation_config.json", (generation or {},)),
            )
            for role in ("pad", "bos", "eos")
            if (ids := next(filter(None, (_ids(content.get(f"{role}_token_id")) for content in contents)), ()))
        },
    )


def _text_config(file: dict[str, Any]) -> dict[str, Any]:
    """The part of a composite model's config that is about the text it writes."""
    parts = (file.get(key) for key in ("decoder", "generator", "text_config"))
    return next((part for part in parts if isinstance(part, dict)), {})


def _pooling(config: dict[str, Any], kind: Kind) -> Pooling:
    named = config.get("classifier_pooling") or (config.get("summary_type") if kind == "encoder" else None)
    return "last" if named == "last" else "first" if kind == "encoder" and named != "mean" else "mask"


def _sentence_pooling(config: dict[str, Any]) -> Pooling:
    return "first" if config.get("pooling_mode_cls_token") or config.get("pooling_mode") == "cls" else "mask"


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
    # XLNet attends both ways, though it has a head that writes.
    if (
        architecture.endswith("ForMaskedLM")
        or config.get("attn_type") == "bi"
        or config.get("use_bidirectional_attention") is True
    ):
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
    if config.get("position_embedding_type") in ("rotary", "alibi") or config.get("model_type") in _HAS_NO_TABLE:
        return False
    if any("mamba" in key for key in config):  # Its recurrent layers know the order.
        return False
    return "relative_attention_num_buckets" not in config or "max_position_embeddings" in config
