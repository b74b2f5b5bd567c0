"""What is learned, turn by turn. Brackets say what the colour says, so it reads the same through a pipe."""

from collections.abc import Iterator
from itertools import groupby

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from tokviz.views.conversations import Conversations, ShownTurn
from tokviz.views.pictures import run_label
from tokviz.wording import visible

_LEARNED = "#1f2430 on #cdf0d6"


def conversations_text(found: Conversations) -> Iterator[RenderableType]:
    yield Text.assemble(("\nWhat is learned", "bold"), "  ", (f"{found.summary}, in ⟦brackets⟧", "dim"))
    for conversation in found.shown:
        table = Table.grid(padding=(0, 2))
        table.add_column()
        table.add_column(justify="right", no_wrap=True)
        table.add_column(overflow="fold")
        for name, turns in [(conversation.label, conversation.turns), *conversation.branches]:
            table.add_row(Text(name, "bold"))
            for turn in turns:
                if turn.opensConversation:
                    table.add_row("", "", Text("── another conversation ──", "dim"))
                table.add_row(Text(f"  {visible(turn.role)}"), Text(turn.says, "dim"), _text(turn))
        yield table
    if found.more:
        yield Text(found.more, "dim")


def _text(turn: ShownTurn) -> Text:
    text = Text()
    for is_learned, run in groupby(turn.tokens, lambda said: said.learned):
        words = visible("".join(f"[{run_label(said.times)}]" if said.times > 1 else said.text for said in run))
        text.append(f"⟦{words}⟧" if is_learned else words, _LEARNED if is_learned else "dim")
    return text
