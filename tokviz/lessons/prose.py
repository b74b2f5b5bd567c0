"""A lesson's Markdown with its values filled in, as a tree in which every value is plain text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import regex
from jinja2 import StrictUndefined, TemplateSyntaxError, UndefinedError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from tokviz.errors import TokvizError, first_line
from tokviz.wording import count, quote, visible

# A string, or a tag followed by its children. A link has its address in place of the tag.
Node = str | list[Any]

# No HTML, and no images, which would be fetched from a third party.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "linkify": True}).enable(["table", "linkify"]).disable("image")
assert _MARKDOWN.linkify
_MARKDOWN.linkify.set({"fuzzy_link": False, "fuzzy_email": False})  # tokenizer.pad is no address.
# The web, mail, and this app's own pages, as in ?lesson=padding.
_ADDRESS = re.compile(r"https?://|mailto:.+@|\?|\.?/(?![/\\])", re.IGNORECASE)
# In Persian or Sinhala it is part of a word's spelling, where in a Latin word it is something hidden.
_JOINER = regex.compile(r"(?V1)(?<=[[\p{L}\p{M}]--\p{Latin}])(\p{Join_Control})(?=\p{L})")
_SLOT = re.compile("\ue000(\\d{1,6})\ue001")
_MOST_CHARACTERS = 300


class NotApplicableError(TokvizError):
    """The learner has changed the case into one that the question is not about."""


class UnfitError(NotApplicableError):
    """An expression has failed, for this `cause`."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"This question does not fit this checkpoint and input: {cause}.")
        self.cause = cause


def environment(**options: Any) -> ImmutableSandboxedEnvironment:
    jinja = ImmutableSandboxedEnvironment(undefined=StrictUndefined, **options)
    jinja.filters["plural"] = count
    return jinja


def check_template(source: str) -> str:
    try:
        environment().parse(source)
    except TemplateSyntaxError as error:
        line = source.split("\n")[error.lineno - 1 : error.lineno]
        raise TokvizError(f"The line {quote(''.join(line))} has a fault in its braces ({error.message}).") from None
    except (RecursionError, ValueError):
        raise TokvizError("Its braces are nested too deeply or hold a huge number: simplify them.") from None
    return source


def check_expression(source: str) -> None:
    if "{{" in source:
        raise TokvizError("answer is an expression: write it without the double braces.")
    check_template(f"{{{{ {source} }}}}")


@contextmanager
def _fitting() -> Iterator[None]:
    try:
        yield
    except TokvizError:
        raise
    except Exception as error:  # An expression can raise whatever Python's operators do.
        cause = first_line(error).rstrip(".")
        raise UnfitError(
            f"it asks for something that is not there ({cause})" if isinstance(error, UndefinedError) else cause
        ) from error


def evaluate(expression: str, values: Mapping[str, Any]) -> bool | list[str]:
    """A truth value, or else each value as it is written."""
    with _fitting():
        result: Any = environment().compile_expression(expression, undefined_to_none=False)(values)
        if isinstance(result, bool):
            return result
        is_several = isinstance(result, Iterable) and not isinstance(result, str)
        return list(map(_written, result if is_several else [result]))


def holds(expression: str, values: Mapping[str, Any]) -> bool:
    with _fitting(), suppress(UndefinedError):
        return bool(environment().compile_expression(expression)(values))
    return False


def plain(source: str, values: Mapping[str, Any]) -> str:
    with _fitting():
        return environment(finalize=_shown).from_string(source).render(values)


def prose(source: str, values: Mapping[str, Any]) -> list[Node]:
    """A value waits in a numbered slot while the Markdown is parsed, so a learner's text cannot become markup."""
    held: list[str] = []

    def hold(value: object) -> str:
        held.append(_shown(value))
        return f"\ue000{len(held) - 1}\ue001"

    def nodes(parent: SyntaxTreeNode) -> Iterator[Node]:
        for node in parent.children:
            text = "" if node.children else _SLOT.sub(lambda slot: held[int(slot[1])], node.content)
            if node.type in ("text", "softbreak"):
                yield text if node.type == "text" else " "
            elif node.type == "inline" or node.hidden:
                yield from nodes(node)
            elif node.type == "link":
                address = str(node.attrs["href"])
                yield [address if _ADDRESS.match(address) else "span", *nodes(node)]
            else:
                tag = {"fence": "pre", "code_block": "pre", "heading": "h3"}.get(node.type, node.tag)
                yield [tag, *(nodes(node) if node.children else [text])]

    with _fitting():
        return list(
            nodes(SyntaxTreeNode(_MARKDOWN.parse(environment(finalize=hold).from_string(source).render(values))))
        )


def _written(value: object) -> str:
    """A division gives 2.0 where a reader expects 2, and 0.30000000000000004 for 0.3."""
    if isinstance(value, list | tuple):
        return " ".join(str(each) if isinstance(each, list | tuple) else _written(each) for each in value)
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _shown(value: object) -> str:
    text = _written(value)
    parts = _JOINER.split(text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…")
    return "".join(part if place % 2 else visible(part) for place, part in enumerate(parts))
