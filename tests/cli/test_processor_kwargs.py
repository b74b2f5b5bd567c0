import json

from tests.support.processors import SMOLVLM, picture, processed, said, smolvlm
from tests.support.running import since_v5

pytestmark = since_v5


def test_the_flag_gives_the_processor_its_settings(cli, tmp_path):
    chat, file = [said("user", picture(), "What is it?")], tmp_path / "chat.json"
    file.write_text(json.dumps(chat))
    _, out, _ = cli("encode", SMOLVLM, "--chat", file, "--count", "--processor-kwargs", '{"do_image_splitting": false}')
    assert int(out) == len(processed(smolvlm(), [chat], do_image_splitting=False)["input_ids"][0])
