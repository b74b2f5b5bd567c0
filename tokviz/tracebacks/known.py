"""Messages of transformers and torch, each with a case that brings it about."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from tokviz.checkpoints.reference import PICTURE_MODEL

_BERT = "google-bert/bert-base-uncased"
_GPT2 = "openai-community/gpt2"
_SMALL_GPT2 = "distilbert/distilgpt2"
_SENTENCE = "The reply was helpful. "
_PROMPTS = ["The capital of France is", "My favourite thing to cook on a cold day is"]
_PADDED = {"checkpoint": _SMALL_GPT2, "texts": _PROMPTS, "padding": True, "pad_fix": "eos-as-pad"}
_PICTURE = [{"type": "image", "width": 300, "height": 200}, {"type": "text", "text": "What is in this picture?"}]

_OUT_OF_RANGE = "IndexError: index out of range in self"
_ON_A_GPU = "device side assert triggered"
_IN_A_TABLE = (
    "index out of range (?:in self|tried to access index|at pytorch aten)"
    "|srcindex srcselectdimsize|gather kernel index out of bounds"
    f"|cublas status (?:not initialized|alloc failed) when calling cublascreate|{_ON_A_GPU}"
)
_OVER_512 = r"(?:51[3-9]|5[2-9]\d|[6-9]\d\d|\d{4,})"


@dataclass(frozen=True)
class KnownError:
    title: str
    note: str
    # What the library says for the case, word for word. It may go on.
    message: str
    # A pattern for the message in any version of the library, as `words` writes it. The browser runs it too.
    sign: str
    # What brings the message about in this case.
    cause: str
    case: Mapping[str, object]
    # The finding of the case. None where tokviz refuses it as the library does.
    shows: str | None


KNOWN_ERRORS = (
    KnownError(
        "“Asking to pad” raises",
        "no PAD token",
        "ValueError: Asking to pad but the tokenizer does not have a padding token.",
        "asking to pad but the tokenizer does not have a padding token"
        "|you are attempting to pad samples but the tokenizer|pipeline with tokenizer without pad token"
        "|using pad token but it is not set yet",
        "a tokenizer without a PAD token",
        {"checkpoint": _GPT2, "texts": ["The sky is", _PROMPTS[1]], "padding": True},
        "no-pad-token",
    ),
    KnownError(
        "I padded, and still get no tensor",
        "ragged rows",
        "ValueError: Unable to create tensor, you should probably activate truncation and/or padding with "
        "'padding=True' 'truncation=True' to have batched tensors with the same length.",
        r"unable to create tensor (?:you should probably activate|returning overflowing|for [a-z ]+ with overflowing)"
        "|unable to convert output (?:input ids|attention mask|labels)"
        r"|expected sequence of length \d+ at dim 1 got|each element in list of batch should be of equal size"
        r"|stack expects each tensor to be equal size but got (?:1 )?\d+ at entry"
        "|(?:the )?requested array has an inhomogeneous shape after 1 dimensions",
        "rows of different lengths",
        {
            "checkpoint": _BERT,
            "texts": [
                "The reply was helpful.",
                "The answer was unbelievably helpful, but it came three days too late.",
            ],
            "padding": "max_length",
            "max_length": 12,
            "return_tensors": "pt",
        },
        "ragged-batch",
    ),
    KnownError(
        "A long text is “out of range”",
        "positions",
        _OUT_OF_RANGE,
        _IN_A_TABLE,
        "a row with more tokens than the model has positions",
        {"checkpoint": _SMALL_GPT2, "texts": [(_SENTENCE * 210).strip()]},
        "exceeds-model-limit",
    ),
    KnownError(
        "A new token is “out of range”",
        "embeddings",
        _OUT_OF_RANGE,
        _IN_A_TABLE,
        "a token that was added to the tokenizer and not to the model",
        {**_PADDED, "pad_fix": "add-pad"},
        "id-out-of-range",
    ),
    KnownError(
        "The GPU has a “device-side assert”",
        "labels",
        "CUDA error: device-side assert triggered",
        rf"{_ON_A_GPU}|assertion (?:t 0 t|cur target 0 cur target) n classes failed|target \d+ is out of bounds",
        "a label that is neither -100 nor one of the model's classes",
        {
            "checkpoint": _SMALL_GPT2,
            "batch": {"input_ids": [[464, 6766, 318, 4171, 13, 50256]], "labels": [[-1, -1, -1, 4171, 13, 50256]]},
            "task": "train",
        },
        "label-out-of-range",
    ),
    KnownError(
        "A tensor's size must match 512",
        "too long",
        "RuntimeError: The size of tensor a (602) must match the size of tensor b (512) at non-singleton dimension 1",
        rf"the (?:size of tensor a|expanded size of the tensor) {_OVER_512} must match the "
        "(?:size of tensor b|existing size) 51[24] at non singleton dimension 1"
        "|index 51[24] is out of bounds for dimension 1 with size 51[24]"
        r"|the size of tensor a \d{2,} must match the size of tensor b 77 at non singleton dimension 1"
        r"|the size of tensor a (?:1024|2048) must match the size of tensor b \d{4,} at non singleton dimension 3"
        "|sequence length must be less than max position embeddings"
        "|token indices sequence length is longer than the specified maximum",
        "a row with more tokens than the model takes",
        {"checkpoint": _BERT, "texts": [(_SENTENCE * 120).strip()]},
        "exceeds-model-limit",
    ),
    KnownError(
        "My classifier takes no batch",
        "the model's PAD",
        "ValueError: Cannot handle batch sizes > 1 if no padding token is defined.",
        "cannot handle batch sizes 1",
        "a model whose config has no PAD id",
        {**_PADDED, "task": "classify"},
        "model-pad-unset",
    ),
    KnownError(
        "Batched generation gives garbage",
        "padding side",
        "A decoder-only architecture is being used, but right-padding was detected! For correct generation results, "
        "please set `padding_side='left'` when initializing the tokenizer.",
        "a decoder only architecture is being used but right padding was detected",
        "prompts that are padded on the right",
        {**_PADDED, "task": "generate"},
        "right-padded-generation",
    ),
    KnownError(
        "generate() asks for the attention mask",
        "no mask",
        "The attention mask and the pad token id were not set, with a batched input. As a consequence, you may observe "
        "unexpected behavior. Please pass your input's `attention_mask` to obtain reliable results.",
        "the attention mask (?:and the pad token id were not set|is not set (?:with a batched input )?and cannot be)"
        "|we strongly recommend passing in an attention mask|please pass your input s attention mask"
        "|setting pad token id to (?:eos token id|\\d+ first eos token id)",
        "ids that reach the model without their mask",
        {**_PADDED, "task": "generate", "padding_side": "left", "return_attention_mask": False},
        "mask-mismatch",
    ),
    KnownError(
        "There is no chat template",
        "a base model",
        "ValueError: Cannot use chat template functions because tokenizer.chat_template is not set and no template "
        "argument was passed!",
        "cannot use (?:chat template functions|apply chat template) because"
        "|no chat template is (?:set|defined) for this|default chat template is no longer allowed",
        "a chat for a checkpoint that has no template",
        {"checkpoint": _GPT2, "chats": [[{"role": "user", "content": "Name a colour."}]]},
        None,
    ),
    KnownError(
        "Image features and tokens do not match",
        "a cut picture",
        "ValueError: Image features and image tokens do not match",
        "(?:image|video) features and (?:image|video) tokens do not match"
        "|mismatch in (?:image|video) token count between text and input ids"
        "|number of images does not match number of special image tokens"
        r"|(?:the )?number of image tokens is \d+ while the number of image"
        r"|number of image placeholder tokens \d+ does not match|placeholder tokens \d+ and features \d+ do not match"
        r"|shape mismatch value tensor of shape \d+ (\d{3,}) cannot be broadcast to indexing result of shape \d+ \1"
        "|number of elements of source number of ones in mask|assertion totalelements srcsize failed",
        "truncation that cuts into the tokens of a picture",
        {
            "checkpoint": PICTURE_MODEL,
            "chats": [[{"role": "user", "content": _PICTURE}]],
            "add_generation_prompt": True,
            "truncation": True,
            "max_length": 512,
        },
        "image-tokens-mismatch",
    ),
)


def words(text: str) -> str:
    """Without case and punctuation, so that a message is the same however it was wrapped, boxed or quoted."""
    return " ".join(re.findall("[a-z0-9]+", text.lower()))


def known_in(text: str) -> list[KnownError]:
    said = words(text)
    return [error for error in KNOWN_ERRORS if re.search(rf"\b(?:{error.sign})\b", said)]


def message_for(case: Mapping[str, object]) -> str | None:
    """The library's message, if these are the keys of a known error's case."""
    keys = {key: value for key, value in case.items() if key != "compare"}
    return next((error.message for error in KNOWN_ERRORS if error.case == keys), None)
