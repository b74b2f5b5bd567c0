import json

import pytest

from tests.support.running import GPT2

UNUSED_TEMPLATE = "--chat-template has no effect, because the rows are no chats.\n"


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def lengths(cli):
    """The JSON of `tokviz lengths`. GPT-2 is the default since every stray space or byte changes its count."""

    def measure(path, *flags, checkpoint=GPT2):
        status, out, err = cli("lengths", checkpoint, path, "--json", *flags)
        # Some tests give one template to data of every shape.
        assert (status, err.removeprefix(UNUSED_TEMPLATE)) == (0, "")
        return json.loads(out)

    return measure
