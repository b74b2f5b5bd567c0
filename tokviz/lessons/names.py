"""Finding the names in a lesson's braces that no case has, without running the lesson."""

import difflib
from collections.abc import Collection, Iterator
from dataclasses import fields

from jinja2 import meta, nodes

from tokviz.case import Case
from tokviz.lessons.lesson import Lesson, Question
from tokviz.lessons.prose import environment
from tokviz.lessons.training import Step, Training
from tokviz.wording import quote

# What `lesson_values` gives, under the path that leads to it.
NAMES: dict[str, Collection[str]] = {
    "": (
        "yes", "no", "case", "raises", "tokenizer", "texts", "rows", "width", "findings", "problem", "problems",
        "training",
    ),
    "case": tuple(Case.model_fields),
    "tokenizer": ("size", "kind", "counts_columns", "pad", "eos", "unk"),
    "texts[i]": (
        "text", "words", "spaced", "tokens", "ids", "count", "offsets", "covering", "kept", "cut", "cut_text",
        "keeps_end", "unknown", "in_messages", "longest_word", "pictures",
    ),
    "texts[i].longest_word": ("text", "count"),
    "texts[i].pictures[i]": ("width", "height", "tiles", "runs", "count", "kept"),
    "rows[i]": (
        "sample", "tokens", "input_ids", "attention_mask", "special_tokens_mask", "offset_mapping", "sequence_ids",
        "word_ids", "token_type_ids", "position_ids", "labels", "decoder_input_ids", "start_position", "end_position",
        "turns", "length", "real", "padding", "first", "last", "added", "specials", "learned", "starts", "decoded",
        "padding_weight",
    ),
    "training()": [each.name for each in fields(Training)],
    "training().steps[i]": [each.name for each in fields(Step)],
}  # fmt: skip


def mistakes(lesson: Lesson, question: Question) -> list[str]:
    """A sentence for each unknown name that the question depends on."""
    expressions = (f"{{{{ {each} }}}}" for each in (*question.needs, question.answer))
    sources = (lesson.intro, *expressions, *question.choices.values(), question.asks, question.tells)
    return list(dict.fromkeys(mistake for source in sources for mistake in _mistakes(source)))


def _mistakes(source: str) -> Iterator[str]:
    jinja = environment()
    tree = jinja.parse(source)
    unknown = [
        _lacks(f"There is no {what}", node.name, known)
        for kind, what, known in ((nodes.Filter, "filter", jinja.filters), (nodes.Test, "test", jinja.tests))
        for node in tree.find_all(kind)
        if isinstance(node, nodes.Filter | nodes.Test) and node.name not in known
    ]
    if unknown:  # Jinja cannot list the variables of such a template.
        yield from unknown
        return
    given = meta.find_undeclared_variables(tree)
    for name in sorted(given.difference(NAMES[""])):
        yield _lacks("There is no value", name, NAMES[""])
    paths = _paths(tree)
    for owner, name in _lookups(tree, paths):
        if owner and owner in NAMES and name not in NAMES[owner] and not hasattr(dict, name):
            yield _lacks(f"{owner} has no", name, NAMES[owner])
        elif f"{owner}[i]" in NAMES and not hasattr(list, name):
            yield f"{owner} is a list, and has no {quote(name)}: write {owner}[0] for its first item."


def _paths(tree: nodes.Template) -> dict[str, str]:
    """What each variable stands for: after `{% set t = texts[0] %}`, t is `texts[i]`."""
    stored = [node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"]
    paths = {name: name for name in NAMES[""] if name not in stored}
    for node in tree.find_all((nodes.Assign, nodes.For)):
        assert isinstance(node, nodes.Assign | nodes.For)
        if isinstance(node.target, nodes.Name) and stored.count(node.target.name) == 1:
            is_loop = isinstance(node, nodes.For)
            source = node.iter if isinstance(node, nodes.For) else node.node
            paths[node.target.name] = _path(source, paths) + ("[i]" if is_loop else "")
    return paths


def _path(node: nodes.Node | None, paths: dict[str, str]) -> str:
    """What cannot be followed has a question mark in its path."""
    match node:
        case nodes.Name(name=name):
            return paths.get(name, "?")
        case nodes.Getattr(node=owner, attr=name) | nodes.Getitem(node=owner, arg=nodes.Const(value=str(name))):
            return f"{_path(owner, paths)}.{name}"
        case nodes.Getitem(node=owner, arg=index):
            return _path(owner, paths) + ("" if isinstance(index, nodes.Slice) else "[i]")
        case nodes.Call(node=owner):
            return f"{_path(owner, paths)}()"
    return "?"


def _lookups(tree: nodes.Template, paths: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each name that is looked up, after the path of what it is looked up in."""
    for node in tree.find_all((nodes.Getattr, nodes.Getitem, nodes.Filter)):
        match node:
            case nodes.Getattr(node=owner, attr=name) | nodes.Getitem(node=owner, arg=nodes.Const(value=str(name))):
                yield _path(owner, paths), name
            case nodes.Filter(node=items, kwargs=keywords):
                for each in keywords:
                    if each.key == "attribute" and isinstance(each.value, nodes.Const):
                        yield f"{_path(items, paths)}[i]", str(each.value.value).split(".")[0]


def _lacks(opening: str, name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name[:100], known, n=1)
    return f"{opening} {quote(name)}: {f'did you mean {close[0]}?' if close else 'check its spelling.'}"
