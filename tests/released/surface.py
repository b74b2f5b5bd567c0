"""Reading today's public surface, in the form that surface.json records the released one."""

import inspect
import json
import re

import typer.main

import tokviz
from tokviz.cli.commands import make_app

DATA = "text,other\n" + "".join(f"{text},b\n" for text in ["the sky", '""', "🤗", "a [SEP]", "a,b", "red", "a b c"])
PASTED = '{"input_ids": [[2, 7, 3, 0]], "position_ids": [[0, 1, 2, 3]], "labels": [[-100, 7, 3, 0]]}'
SEQ2SEQ = {"model_type": "t5", "is_encoder_decoder": True, "decoder_start_token_id": 0, "pad_token_id": 0}
# Each is run with --json in a folder that `write_inputs` has filled.
CALLS = {
    "encode": ["encode", "demo:bpe", "a", "a b", "--padding", "longest", "--task", "train"],
    "encode answers": ["encode", "demo:wordpiece", "what", "--pair", "a red fox", "--answer", "fox"],
    "encode targets": ["encode", "demo:wordpiece", "a", "--target", "b", "--model", "seq2seq"],
    "encode several": ["encode", "--case", "cases.jsonl"],
    "audit": ["audit", "demo:wordpiece", "batch.json"],
    "audit a set": ["audit", "demo:wordpiece", "data.csv"],
    "diff": ["diff", "demo:bpe", "demo:wordpiece"],
    "compare": ["compare", "demo:bpe", "demo:wordpiece", "--data", "data.csv"],
    "check": ["check", "demo:bpe", "./missing"],
    "scan": ["scan", "."],
    "explain BPE": ["explain", "demo:bpe", "the sky"],
    "explain WordPiece": ["explain", "demo:wordpiece", "skyward"],
    "explain Unigram": ["explain", "unigram", "ab"],
    "lengths": ["lengths", "demo:wordpiece", "data.csv", "--time"],
}


def write_inputs(folder):
    from tokenizers import Tokenizer, models

    for name in ("seq2seq", "unigram"):
        (folder / name).mkdir()
    (folder / "seq2seq/config.json").write_text(json.dumps(SEQ2SEQ))
    pieces = [("<unk>", 0.0), ("a", -1.0), ("b", -1.0), ("ab", -1.5)]
    Tokenizer(models.Unigram(pieces, 0)).save(str(folder / "unigram/tokenizer.json"))
    (folder / "unigram/tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    (folder / "data.csv").write_text(DATA, encoding="utf-8")
    (folder / "batch.json").write_text(PASTED)
    (folder / "cases.jsonl").write_text('{"checkpoint": "demo:bpe", "texts": ["a"]}\n{"checkpoint": "demo:bpe"}')


def key_paths(value, path=""):
    """{"a": [{"b": 1}]} has the paths "a" and "a.b"."""
    if isinstance(value, list):
        return {each for item in value for each in key_paths(item, path)}
    items = value.items() if isinstance(value, dict) else ()
    return {each for key, item in items for each in (path + key, *key_paths(item, f"{path}{key}."))}


def signature(name):
    """Of a name under `tokviz`, such as "Case.apply"."""
    found = tokviz
    for part in name.split("."):
        found = getattr(found, part)
    return inspect.signature(found)


def command_line(name):
    """A command's arguments in order, and each spelling of its flags with how it takes a value."""
    root = typer.main.get_command(make_app())
    parameters = root.commands[name].params
    flags = {
        spelling: "switch" if each.is_flag else "values" if each.multiple else "value"
        for each in parameters
        if each.param_type_name == "option"
        for spelling in (*each.opts, *each.secondary_opts)
    }
    arguments = ["many" if each.nargs < 0 else "one" for each in parameters if each.param_type_name == "argument"]
    return {"arguments": arguments, "flags": flags, "required": sum(each.required for each in parameters)}


def documented_codes(page):
    return set(re.findall(r"^\| `([a-z-]+)` \|", page.read_text(encoding="utf-8"), re.MULTILINE))
