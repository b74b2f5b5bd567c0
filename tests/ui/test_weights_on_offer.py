"""No download is offered for a row whose weights cannot be drawn."""

import pytest

from tests.support.processors import SMOLVLM, picture, said
from tests.support.running import folder_of
from tests.support.tab import Tab


@pytest.mark.parametrize(
    ("checkpoint", "inputs", "reason"),
    [
        ("demo:bpe", {"texts": ["sky " * 200, "sky"]}, "a row of 1 to 128 tokens"),
        (SMOLVLM, {"chats": [[said("user", picture())], [said("user", "Hi")]]}, "only its size"),
    ],
)
def test_only_such_a_row_is_refused_and_at_once(checkpoint, inputs, reason):
    tab = Tab(checkpoint=str(folder_of(checkpoint)), **inputs).act("tab", tab="table", attention=True)
    assert reason in tab.data["attention"]["refusal"]
    assert reason not in tab.act("attention-row", row=1).data["attention"].get("refusal", "")
