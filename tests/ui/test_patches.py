"""What one end of the direct line abridges, the other end puts together."""

import json
import random
from base64 import b64encode

from tests.support.node import in_node
from tests.support.running import run
from tokviz.ui.patches import Patcher
from tokviz.views.payloads.batch import batch_payload

IMPORTS = 'import { patched } from "./tokviz/web/app/direct.js"; let last = new Uint8Array();'
REBUILD = '(patch) => new TextDecoder().decode((last = patched(Buffer.from(patch, "base64"), last)))'


def edits(chance):
    """Values grow, shrink, come and go. Few letters make for repeats, in which a head and a tail could overlap."""
    values = []
    for _ in range(300):
        letters = chance.choice(["a", "ab", "a🤗\n", 'abcdefgh":'])
        new = "".join(chance.choices(letters, k=chance.choice([0, 1, 3, 1000, 4096, 9000])))
        place = chance.randrange(4)
        if place >= len(values) or chance.random() < 0.1:
            values[place : place + 1] = [new] if new else []
        else:
            at = chance.choice([0, len(values[place]), chance.randint(0, len(values[place]))])
            values[place] = values[place][:at] + new + values[place][at + chance.choice([0, 1, 5000]) :]
        yield json.dumps(dict(enumerate(values)), ensure_ascii=False)


def test_the_browser_rebuilds_every_update_exactly():
    patcher, updates = Patcher(), list(edits(random.Random(0)))
    patches = [patcher.patch(update.encode()) for update in updates]
    assert in_node(IMPORTS, REBUILD, [b64encode(patch).decode() for patch in patches]) == updates
    assert sum(map(len, patches)) < sum(map(len, updates))


def test_a_word_at_the_start_of_a_long_text_sends_little():
    text, patcher = " ".join(random.Random(0).choices(["the", "sky", "is", "blue"], k=20_000)), Patcher()
    reports = (run("demo:wordpiece", [start + text], truncation=True, max_length=16) for start in ("", "red "))
    whole, patch = (patcher.patch(json.dumps(batch_payload(report.batch)).encode()) for report in reports)
    assert len(patch) < len(whole) / 10


def test_the_server_puts_the_browsers_abridged_requests_together_exactly():
    choose, text, start, requests = random.Random(0), 'a🤗😀"深' * 10_000, 0, []
    for number in range(60):
        start = choose.choice([0, 230, len(text), choose.randrange(len(text))]) if number % 4 == 0 else start
        text = text[:start] + choose.choice(["", "a", "🤗", "😀", "🐗", "\\"]) + text[start + choose.randrange(3) :]
        requests.append(json.dumps({"seen": number, "text": "" if number == 30 else text}, ensure_ascii=False))
    imports = 'import { abridged } from "./tokviz/web/app/direct.js"; let whole = "";'
    sent = in_node(imports, "(request) => abridged(request, whole) ?? (whole = request)", requests)
    assert list(map(Patcher().unabridged, sent)) == requests
    assert sum(map(len, sent)) < sum(map(len, requests)) / 3
