"""Examples of how tokenizing and padding work, and of how they go wrong."""

from tokviz.checkpoints.reference import CHAT_MODEL, PICTURE_MODEL
from tokviz.ui.case_keys import CaseKeys
from tokviz.ui.examples.example import Example

_BERT = "google-bert/bert-base-uncased"
_GPT2 = "openai-community/gpt2"
_SMALL_GPT2 = "distilbert/distilgpt2"
_CHAT = [{"role": "user", "content": "Name a colour."}, {"role": "assistant", "content": "Blue."}]
_PICTURE = [{"type": "image", "width": 300, "height": 200}, {"type": "text", "text": "What is in this picture?"}]
_SHORT_AND_LONG = ["The reply was helpful.", "The answer was unbelievably helpful, but it came three days too late."]

OPENING: CaseKeys = {
    "checkpoint": _BERT,
    "texts": ["The reply was helpful.", "The answer was unbelievably helpful, but late."],
    "padding": "longest",
}


HOW_IT_WORKS = (
    Example("Padding makes a rectangle", "BERT", OPENING),
    Example(
        "One word, five tokens",
        "WordPiece",
        {"checkpoint": _BERT, "texts": ["The answer was unbelievably helpful."]},
    ),
    Example("One character, several tokens", "GPT-2's bytes", {"checkpoint": _GPT2, "texts": ["a 🤗深"]}),
    Example(
        "A space is part of the token",
        "GPT-2",
        {"checkpoint": _GPT2, "texts": ["red red  red Red\nred"]},
    ),
    Example(
        "Chinese, a token a character",
        "BERT",
        {"checkpoint": "google-bert/bert-base-chinese", "texts": ["深度学习改变世界", "这是短文本"], "padding": True},
    ),
    Example(
        "A question in every window",
        "pairs",
        {
            "checkpoint": _BERT,
            "texts": ["Was it late?"],
            "pairs": [" ".join(_SHORT_AND_LONG)],
            "padding": True,
            "truncation": "only_second",
            "max_length": 18,
            "stride": 3,
            "return_overflowing_tokens": True,
        },
    ),
    Example(
        "A tag for each word",
        "labels",
        {
            "checkpoint": _BERT,
            "words": [["Ada", "Lovelace", "lived", "in", "Marylebone"]],
            "tags": [["B-PER", "I-PER", "O", "O", "B-LOC"]],
        },
    ),
    Example(
        "Source and target",
        "T5",
        {
            "checkpoint": "google-t5/t5-small",
            "texts": ["translate English to German: Thanks.", "translate English to German: Good morning to you."],
            "targets": ["Danke.", "Guten Morgen an Sie."],
            "padding": True,
        },
    ),
    Example("What a chat template adds", "SmolLM2", {"checkpoint": CHAT_MODEL, "chats": [_CHAT]}),
    Example(
        "Learning only the answer",
        "labels",
        {
            "checkpoint": _GPT2,
            "texts": ["Is the sky blue? Answer:"],
            "completions": [" Yes."],
            "task": "train",
            "label_rule": "answer",
            "append_eos": True,
        },
    ),
    Example(
        "One picture, 832 tokens",
        "image tokens",
        {
            "checkpoint": PICTURE_MODEL,
            "chats": [[{"role": "user", "content": _PICTURE}]],
            "add_generation_prompt": True,
            "truncation": True,
            "max_length": 1024,
        },
    ),
)

WHEN_IT_GOES_WRONG = (
    Example(
        "The end of my text is gone",
        "truncation",
        {"checkpoint": _BERT, "texts": _SHORT_AND_LONG, "padding": "max_length", "truncation": True, "max_length": 12},
        "text-truncated",
    ),
    Example(
        "My model never stops",
        "labels",
        {
            "checkpoint": _SMALL_GPT2,
            "texts": ["Yes.<|endoftext|>", "Not now, sorry<|endoftext|>"],
            "padding": True,
            "pad_fix": "eos-as-pad",
            "task": "train",
        },
        "eos-not-learned",
    ),
    Example(
        "The model writes my side of the chat",
        "generation prompt",
        {"checkpoint": CHAT_MODEL, "chats": [_CHAT[:1]], "task": "generate"},
        "no-generation-prompt",
    ),
    Example(
        "My loss is suspiciously low",
        "a pasted batch",
        {
            "checkpoint": _BERT,
            "batch": {
                "input_ids": [[101, 103, 102, 0, 0]],
                "attention_mask": [[1, 1, 1, 0, 0]],
                "labels": [[-100, 2748, -100, 0, 0]],
            },
            "task": "train",
        },
        "labels-on-padding",
    ),
    Example(
        "My model finds no answers",
        "windows",
        {
            "checkpoint": _BERT,
            "texts": ["How late?"],
            "pairs": ["The reply was helpful, but it came three days too late."],
            "answer_spans": [[35, 45]],
            "padding": True,
            "truncation": "only_second",
            "max_length": 15,
            "return_overflowing_tokens": True,
        },
        "answer-in-no-window",
    ),
    Example(
        "truncation=True does nothing",
        "no length limit",
        {"checkpoint": "facebook/bart-large-cnn", "texts": _SHORT_AND_LONG[1:], "truncation": True},
        "no-length-limit",
    ),
    Example(
        "My JSON comes back without braces",
        "unknown tokens",
        {"checkpoint": "google-t5/t5-small", "texts": ['{"answer": 42}']},
        "unknown-tokens",
    ),
    Example(
        "My HTML ends the text early",
        "special tokens",
        {"checkpoint": "FacebookAI/roberta-base", "texts": ["The price was <s>10</s> and is now 8."]},
        "special-token-in-text",
    ),
    Example(
        "My ids changed after an upgrade",
        "class drift",
        {"checkpoint": CHAT_MODEL, "texts": ["Steps:\n\n1. Mix"]},
        "class-drift",
    ),
    Example(
        "My highlights are off by one",
        "offsets",
        {"checkpoint": "google-t5/t5-small", "texts": ["\x07The red fox jumps."]},
        "offsets-misaligned",
    ),
)
