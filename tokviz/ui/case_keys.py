"""A case's keys in the shapes that the app holds them in. `Case.from_dict` says whether they make a case."""

from typing_extensions import TypedDict

from tokviz.case.keywords import EncodeKeys, Texts


class Inputs(TypedDict, total=False):
    """What the editor holds. A field for JSON is text from the moment that it is typed in."""

    texts: list[str] | None
    pairs: list[str] | None
    completions: list[str] | None
    targets: list[str] | None
    words: list[list[str]] | None
    tags: list[list[str | int]] | None
    answer_spans: list[str | list[int] | None] | None
    chats: list[list[dict[str, object]]] | None
    chat_template: str | None
    tools: str | list[dict[str, object]] | None
    chat_template_kwargs: str | dict[str, object] | None
    batch: str | dict[str, object] | None


class OptionalKeys(EncodeKeys, total=False):
    texts: Texts


class CaseKeys(OptionalKeys):
    checkpoint: str
