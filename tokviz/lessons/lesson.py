"""A lesson and its questions, as a file states them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

View = Literal[
    "text", "tokens", "input_ids", "offsets", "attention_mask", "special_tokens_mask", "token_type_ids", "labels",
    "attention", "position_ids", "weights", "findings", "proof", "characters", "rendered", "square", "model_attention",
    "words", "training", "pictures",
]  # fmt: skip


def _names(value: object) -> object:
    """A list of names, or the same as one string with commas."""
    names = value.split(",") if isinstance(value, str) else value
    return [str(name).strip().lower() for name in names] if isinstance(names, list) else names


Names = BeforeValidator(_names)


class Question(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    case: dict[str, JsonValue]
    # Stands in for a checkpoint of the lesson's that does not load.
    demo: Literal["demo:wordpiece", "demo:bpe"] = "demo:wordpiece"
    # For each key of the case that the learner can change, the values on offer.
    controls: dict[str, Annotated[list[JsonValue], Field(min_length=1)]] = {}
    # What is drawn before the learner has answered, and after.
    before: Annotated[list[View], Names] = []
    after: Annotated[list[View], Names] = ["text", "input_ids", "attention_mask"]
    # What must hold for the question to apply: expressions, each with the words that follow "It needs".
    needs: dict[str, str] = {}
    # An expression for the right answer: a number, a truth value, or one or several keys of `choices`.
    answer: str
    choices: dict[str, str] = {}
    # The Markdown under its two headings.
    asks: str
    tells: str

    @property
    def checkpoints(self) -> list[Any]:
        return [self.case["checkpoint"], *self.controls.get("checkpoint", ())]


class Lesson(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    name: str
    title: str
    # The codes of the findings that link to it.
    explains: Annotated[list[str], Names] = []
    intro: str
    questions: list[Question]
