"""A transformers tokenizer around an `Engine`.

The engine's library gives every id of a text. A `tokenizers` pipeline that holds the same vocabulary, and never sees a
text, then frames, cuts and pads those ids just as it does its own.
"""

import copy
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from tokviz.case import Span
from tokviz.checkpoints.formats.engine import Engine
from tokviz.checkpoints.formats.offsets import derive_offsets
from tokviz.errors import TokvizError, first_line, is_fault
from tokviz.internals.tokenizers import filled_encoding
from tokviz.internals.transformers import replace_backend


def bridge(engine: Engine) -> Any:
    from tokenizers import AddedToken, Tokenizer, models, processors
    from transformers import PreTrainedTokenizerFast

    vocabulary: dict[str, int] = {}
    for id, token in enumerate(engine.tokens):
        vocabulary[f"<id {id}>" if not token or token in vocabulary else token] = id
    names = list(vocabulary)
    pipeline = Tokenizer(models.WordLevel(vocabulary))
    pipeline.decoder = _decoder(engine)
    pipeline.add_special_tokens([names[id] for id in sorted(engine.specials)])
    pipeline.add_tokens([AddedToken(names[id], normalized=False) for id in sorted(engine.added)])
    before, after = (list(ids) for ids in engine.frame or ((), ()))
    opening, closing = ["opening"] if before else [], ["closing"] if after else []
    # BERT has one opening for a pair. Elsewhere each text gets the whole frame.
    second = ["$B", *closing] if engine.spelling == "wordpiece" else [*opening, "$B", *closing]
    pipeline.post_processor = processors.TemplateProcessing(
        single=[*opening, "$A", *closing],
        pair=[*opening, "$A", *closing, *(f"{part}:1" for part in second)],
        special_tokens=[
            {"id": name, "ids": ids, "tokens": [names[id] for id in ids]}
            for name, ids in (("opening", before), ("closing", after))
        ],
    )
    # The class would copy a pipeline that it is given, by way of JSON.
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer(models.WordLevel({})),
        model_input_names=["input_ids", "attention_mask"],
        split_special_tokens=not engine.reads_specials,
        chat_template=engine.chat_template,
        **({"model_max_length": engine.limit} if engine.limit else {}),
    )
    replace_backend(tokenizer, Backend(engine, pipeline))
    for role, id in engine.roles.items():
        setattr(tokenizer, f"{role}_token", names[id])
    return tokenizer


def _decoder(engine: Engine) -> Any:
    from tokenizers import decoders

    if engine.spelling != "spaces":
        return decoders.ByteLevel() if engine.spelling == "bytes" else decoders.WordPiece()
    first = [decoders.Strip(" ", left=1)] if engine.puts_space_first else []
    return decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), *first])


class Backend:
    """Stands where transformers keeps a `tokenizers.Tokenizer`. All but the encoding of texts is the pipeline's."""

    def __init__(self, engine: Engine, pipeline: Any) -> None:
        self.engine, self._pipeline = engine, pipeline
        self.encode_special_tokens = not engine.reads_specials

    def __getattr__(self, name: str) -> Any:
        if name in ("save", "to_str"):
            raise TokvizError(f"{self.engine.library} runs this tokenizer, so transformers cannot save it.")
        if name.startswith(("_", "encode")):
            raise AttributeError(name)
        return getattr(self._pipeline, name)

    def __deepcopy__(self, memo: object) -> "Backend":
        return Backend(self.engine, copy.deepcopy(self._pipeline))

    def get_vocab(self, with_added_tokens: bool = True) -> dict[str, int]:
        tokens = self.engine.tokens
        found = self._pipeline.get_vocab(with_added_tokens).items()
        return {token: id for token, id in found if id >= len(tokens) or tokens[id]}

    def ids(self, texts: list[str], split_special_tokens: bool) -> list[list[int]]:
        if self.engine.reads_specials or split_special_tokens:
            return self._ask(texts, not split_special_tokens)
        return [[id for id, _ in self._around_specials(text)] for text in texts]

    def encode_batch(self, inputs: list[Any], is_pretokenized: bool = False, add_special_tokens: bool = True) -> Any:
        is_pair = [isinstance(each, tuple | list) and not (is_pretokenized and _are_words(each)) for each in inputs]
        given = [each if two else [each] for each, two in zip(inputs, is_pair, strict=True)]
        texts = [text for each in given for one in each for text in (one if is_pretokenized else [one])]
        placed = self._placed(texts)
        encodings = [
            self._pipeline.post_process(
                *(
                    self._encoding(
                        [next(placed) for _ in (one if is_pretokenized else [one])], sequence, is_pretokenized
                    )
                    for sequence, one in enumerate(each)
                ),
                add_special_tokens=add_special_tokens,
            )
            for each in given
        ]
        padding = self._pipeline.padding
        if padding and padding["length"] is None:  # So far each row is padded by itself.
            longest = max(map(len, encodings), default=0)
            for encoding in encodings:
                encoding.pad(
                    longest, **{key: padding[key] for key in ("direction", "pad_id", "pad_type_id", "pad_token")}
                )
        return encodings

    def _ask(self, texts: list[str], reads_specials: bool) -> list[list[int]]:
        try:
            return self.engine.encode(texts, reads_specials)
        except BaseException as error:
            if isinstance(error, TokvizError) or not is_fault(error):
                raise
            raise TokvizError(f"{self.engine.library} refuses this text ({first_line(error)}): change it.") from error

    def _placed(self, texts: list[str]) -> Iterator[list[tuple[int, Span]]]:
        if not (self.engine.reads_specials or self.encode_special_tokens):
            return map(self._around_specials, texts)
        return map(self._with_offsets, texts, self._ask(texts, not self.encode_special_tokens))

    def _with_offsets(self, text: str, ids: list[int]) -> list[tuple[int, Span]]:
        how = self.engine.offsets
        spans = how(text) if callable(how) else derive_offsets(self.engine, text, ids) if how else [(0, 0)] * len(ids)
        return list(zip(ids, spans, strict=True))

    @cached_property
    def _special(self) -> re.Pattern[str]:
        tokens = sorted(filter(None, (self.engine.tokens[id] for id in self.engine.specials)), key=len, reverse=True)
        return re.compile(f"({'|'.join(map(re.escape, tokens)) or '(?!)'})")

    def _around_specials(self, text: str) -> list[tuple[int, Span]]:
        """For a library that reads no special token: it gets the stretches between them."""
        placed: list[tuple[int, Span]] = []
        at = 0
        for number, part in enumerate(self._special.split(text)):
            if number % 2:
                placed.append((self._pipeline.token_to_id(part), (at, at + len(part))))
            elif part:
                in_part = self._with_offsets(part, self._ask([part], False)[0])
                placed += [(id, (at + start, at + end)) for id, (start, end) in in_part]
            at += len(part)
        return placed

    def _encoding(self, parts: list[list[tuple[int, Span]]], sequence: int, are_words: bool) -> Any:
        ids = [id for part in parts for id, _ in part]
        return filled_encoding(
            ids,
            tokens=[self.engine.tokens[id] or "" for id in ids],
            offsets=[span for part in parts for _, span in part],
            words=[word if are_words else None for word, part in enumerate(parts) for _ in part],
            type_id=sequence,
        )


def _are_words(given: Any) -> bool:
    return all(isinstance(each, str) for each in given)
