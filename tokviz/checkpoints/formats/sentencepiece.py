"""A sentencepiece `.model` by itself."""

from importlib.metadata import version
from pathlib import Path

from tokviz.case import Span
from tokviz.checkpoints.formats.engine import Engine
from tokviz.errors import TokvizError

_NORMALIZING = ("precompiled_charsmap", "add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces")
_PYTHON = "import sentencepiece\n\nids = sentencepiece.SentencePieceProcessor(model_file=path).encode(texts)"


def read(file: Path, name: str, pattern: str | None) -> Engine:
    from google.protobuf.message import DecodeError
    from sentencepiece import SentencePieceProcessor
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    data, processor = file.read_bytes(), SentencePieceProcessor()
    try:
        model = ModelProto.FromString(data)
        processor.load_from_serialized_proto(data)
    except (DecodeError, RuntimeError, ValueError):
        raise TokvizError(f"{name} is no sentencepiece model, or is damaged: get that file again.") from None

    def of_type(*kinds: int) -> frozenset[int]:
        return frozenset(id for id, piece in enumerate(model.pieces) if piece.type in kinds)

    kind = ModelProto.SentencePiece
    bytes_alone = of_type(kind.BYTE)

    def offsets(text: str) -> list[Span]:
        found = processor.encode(text, return_type="offset_mapping")
        spans: list[Span] = list(found["offsets"])
        for at in reversed(range(len(spans) - 1)):  # The library gives a character to the last of its bytes alone.
            if found["ids"][at] in bytes_alone and found["ids"][at + 1] in bytes_alone and spans[at][0] == spans[at][1]:
                spans[at] = spans[at + 1]
        return spans

    roles = {role: getattr(processor, f"{role}_id")() for role in ("bos", "eos", "pad", "unk")}
    algorithm = model.trainer_spec.ModelType.Name(model.trainer_spec.model_type)
    return Engine(
        library="sentencepiece",
        version=version("sentencepiece"),
        algorithm=algorithm if algorithm == "BPE" else algorithm.capitalize(),
        tokens=[piece.piece for piece in model.pieces],
        spelling="spaces",
        encode=lambda texts, _: processor.encode(texts) if len(texts) > 1 else list(map(processor.encode, texts)),
        python=lambda *_: _PYTHON,
        specials=of_type(kind.CONTROL, kind.UNKNOWN),
        added=of_type(kind.USER_DEFINED),
        roles={role: id for role, id in roles.items() if id >= 0},
        frame=None,
        reads_specials=False,
        offsets=offsets,
        normalize=processor.normalize,
        puts_space_first=model.normalizer_spec.add_dummy_prefix,
        settings={
            "normalizer": {name: getattr(model.normalizer_spec, name) for name in _NORMALIZING}
            | {"treat_whitespace_as_suffix": model.trainer_spec.treat_whitespace_as_suffix},
            "model": {
                "type": algorithm,
                "byte_fallback": model.trainer_spec.byte_fallback,
                "scores": [None if piece.type == kind.UNUSED else piece.score for piece in model.pieces],
            },
        },
        details=[
            ("normalizer", model.normalizer_spec.name or "none"),
            ("unknown characters", "are spelled in bytes" if bytes_alone else "become UNK"),
        ],
    )
