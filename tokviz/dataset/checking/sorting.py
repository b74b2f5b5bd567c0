"""Sorting chats into those that fill a known form, and those that the rules need to see."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from tokviz.case import Case
from tokviz.checkpoints.drift import tokenizer_file
from tokviz.dataset.checking.checker import Checker, of_the_data
from tokviz.dataset.checking.form import Chat, Form, form_of, words_test
from tokviz.dataset.checking.screening import by_their_characters
from tokviz.dataset.checking.sizes import Size
from tokviz.dataset.checking.stretches import MOST_IDS, Stretches
from tokviz.dataset.readers.rows import DataRow
from tokviz.encoding.chats.grammar import Grammar
from tokviz.encoding.chats.process import EndlessTemplateError
from tokviz.encoding.chats.rendering import grammar_of, sketch_chats, template_of
from tokviz.errors import TokvizError

# Templates look for these in a message.
_READ_BY_TEMPLATES = re.compile("</?think>|</?tool_")
_PLAIN_KEYS = {"role", "content"}
# To check a chat alone costs as much as to check this many in a batch.
_WORTH_A_FORM = 4
_MOST_TRIES = 4
_MOST_KINDS = 500


class Filled(NamedTuple):
    row: DataRow
    form: Form
    size: Size
    learned: int


class Forms:
    """Two threads may share one. Which form a chat fills makes no difference to what is said of it."""

    def __init__(self, checker: Checker, grammar: Grammar) -> None:
        self._checker, self._checkpoint = checker, checker.checkpoint
        self._grammar = grammar
        self._is_words = words_test(checker.checkpoint)
        template = template_of(Case(**checker.settings), checker.checkpoint)
        self._stretches = Stretches(checker.checkpoint, template if checker.may_cut else None)
        # By kind of chat, what came of each try.
        self._tried: dict[Hashable, list[Form | None]] = {}

    def sort(self, group: list[DataRow]) -> tuple[list[Filled], list[DataRow]]:
        """The rows of a group share their tools. Both results keep their order."""
        filled: dict[int, Filled] = {}
        try:
            for kind, chats in self._by_kind(group).items():
                filled |= {each.row.number: each for each in self._filled(kind, chats)}
        except EndlessTemplateError:
            raise
        except TokvizError:  # The longer way finds the row that is to blame.
            return [], group
        # Some rules weigh a row against the rest of its batch, so one usual row stays.
        if 0 < len(filled) < len(group):
            del filled[min(filled)]
        return [filled[number] for number in sorted(filled)], [row for row in group if row.number not in filled]

    def _by_kind(self, group: list[DataRow]) -> dict[Hashable, list[tuple[DataRow, Chat]]]:
        tries = [form for own in list(self._tried.values()) for form in own]
        plain = self._plain(group) if any(tries) or len(tries) < _MOST_TRIES else []
        if len(plain) < (1 if any(tries) else _WORTH_A_FORM):
            return {}
        case = Case.from_dict(self._checker.keys(group[:1]))
        sketches = sketch_chats([row.inputs[0]["messages"] for row, _ in plain], case, self._checkpoint)
        rendered = [(*each, sketch) for each, sketch in zip(plain, sketches, strict=True) if sketch]
        tokens = self._stretches.tokens([sketch.text for _, _, sketch in rendered])
        by_kind: dict[Hashable, list[tuple[DataRow, Chat]]] = {}
        tools = str(case.tools)
        for (row, texts, sketch), (ids, drifts) in zip(rendered, tokens, strict=True):
            kind = _roles_and_edges(row.inputs[0]["messages"], texts), sketch.follows_prompt, drifts, tools
            by_kind.setdefault(kind, []).append((row, Chat(texts, sketch, ids)))
        return by_kind

    def _plain(self, group: list[DataRow]) -> list[tuple[DataRow, list[str]]]:
        """The rows whose messages are nothing but words, each with those."""
        rows = [
            (row, texts)
            for row in group
            if (texts := _texts(row.inputs[0]["messages"]))
            and not _READ_BY_TEMPLATES.search(joined := "\0".join(texts))
            and not self._grammar.has_opener(joined)
        ]
        odd = by_their_characters(self._checkpoint, [texts for _, texts in rows])
        return [each for number, each in enumerate(rows) if number not in odd]

    def _filled(self, kind: Hashable, chats: list[tuple[DataRow, Chat]]) -> Iterator[Filled]:
        tried = self._tried.get(kind, [])
        for number, (row, chat) in enumerate(chats):
            for form in tried:
                if form and (counts := form.fill(chat)):
                    yield Filled(row, form, *counts)
                    break
            else:  # The row is left to its batch, and may serve those after it.
                is_worth_it = len(chats) - number >= _WORTH_A_FORM and len(self._tried) < _MOST_KINDS
                if is_worth_it and len(tried) < _MOST_TRIES:
                    batch = self._checker.batch([row])
                    tried = self._tried[kind] = [*tried, form_of(chat, batch, of_the_data(batch), self._is_words)]


def forms_for(checker: Checker) -> Forms | None:
    """None where no chat could fill a form."""
    checkpoint, facts, columns = checker.checkpoint, checker.checkpoint.facts, checker.columns
    if columns.kind != "chats" or columns.shape == "preference":
        return None
    if not facts.has_offsets or max([facts.size, *facts.added]) >= MOST_IDS:
        return None
    # Drift is judged without added tokens or split markers, so these ids would not show which chats have it.
    file = tokenizer_file(checkpoint.unchanged)
    if file and not file.is_alike and (checkpoint.before_changes or facts.splits_specials):
        return None
    grammar = grammar_of(Case(**checker.settings), checkpoint)
    # Where a last answer stays open, the other chats of its batch decide whether that is a fault.
    return Forms(checker, grammar) if grammar and grammar.last_closer else None


def _texts(messages: Sequence[dict[str, Any]]) -> list[str] | None:
    """The contents, where a question is answered last and each message is just a role and some text."""
    if messages[-1]["role"] != "assistant" or all(message["role"] != "user" for message in messages):
        return None
    if not all(message.keys() == _PLAIN_KEYS and type(message["content"]) is str for message in messages):
        return None
    texts = [message["content"].strip() for message in messages]
    return texts if all(texts) else None


def _roles_and_edges(messages: Sequence[dict[str, Any]], texts: list[str]) -> Hashable:
    """Each message's role, and the whitespace around its text."""
    return tuple(
        (message["role"], message["content"].replace(text, "x", 1))
        for message, text in zip(messages, texts, strict=True)
    )
