"""What a proof measured, and the verdict that follows from the numbers."""

from dataclasses import dataclass

from tokviz.proof.weights import ProofKind


@dataclass(frozen=True)
class Way:
    """One way to pad a text and hand it to the model."""

    side: str
    mask: bool
    position_ids: bool = False

    @property
    def suits_generation(self) -> bool:
        """Any other way continues from padding or reads it, and gives the same reply only by chance."""
        return self.side == "left" and self.mask

    def __str__(self) -> str:
        extras = "the mask and position_ids" if self.position_ids else "the mask"
        return f"{self.side}, {'with' if self.mask else 'without'} {extras}"


@dataclass(frozen=True)
class Reading:
    way: Way
    # A continuation, or the classes' probabilities. Empty for an encoder.
    output: str
    same_output: bool
    # The largest difference from the text alone, over its real tokens, and whether that is only rounding.
    difference: float
    same_numbers: bool

    @property
    def verdict(self) -> str:
        if self.same_numbers:
            return "same as alone" if self.same_output else "same numbers, another continuation"
        return "same continuation, other numbers" if self.same_output and self.output else "differs"


@dataclass(frozen=True)
class Trial:
    """One text, alone and padded in each way."""

    label: str
    length: int
    width: int
    alone: str
    readings: tuple[Reading, ...]


@dataclass(frozen=True)
class Proof:
    kind: ProofKind
    trials: tuple[Trial, ...]
    notes: tuple[str, ...]
    # Real tokens of the batch whose embedding row is about zero.
    untrained: tuple[str, ...]

    @property
    def measure(self) -> str:
        return "hidden states" if self.kind in ("encoder", "encoder-decoder") else "logits"

    def ways(self, quality: str) -> list[Way]:
        """The ways in which every text has `same_output`, or `same_numbers`."""
        by_way = zip(*(trial.readings for trial in self.trials), strict=True)
        return [readings[0].way for readings in by_way if all(getattr(each, quality) for each in readings)]

    def verdict(self, used: Way, generating: bool) -> tuple[bool, str, str]:
        """Whether the batch as it is set gives what each text gives alone, in a headline and a detail."""
        safe = self.ways("same_output" if generating else "same_numbers")
        lucky = [way for way in safe if generating and not way.suits_generation]
        safe = [way for way in safe if way not in lucky]
        what = "continuation" if generating else self.measure
        if used in safe:
            headline = f"Padded on the {used}, each text gives the same {what} as alone."
        elif used in lucky:
            headline = f"Padded on the {used}, these texts keep their continuation only by chance: try another."
        else:
            worst = max(each.difference for trial in self.trials for each in trial.readings if each.way == used)
            amount = "" if generating else f", by up to {worst:.3g}"
            headline = f"Padded on the {used}, the {what} {'changes' if generating else 'change'}{amount}."
        others = [str(way) for way in safe if way != used and not (generating and way.position_ids)]
        if others:
            detail = f"{'Also unchanged' if used in safe else 'Unchanged'} when padded: {'; '.join(others)}."
        else:
            detail = f"Every other way changes the {what}{', or keeps it only by chance' if lucky else ''}."
        if self.kind == "decoder" and not generating:
            good = [str(way) for way in self.ways("same_output") if way.suits_generation and not way.position_ids]
            detail += f" Generation is unchanged when padded: {'; '.join(good) or 'in no way'}."
        return used in safe, headline, detail
