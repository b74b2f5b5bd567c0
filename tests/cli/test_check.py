import json
import shutil

from tests.support.running import BART, BERT, SMOL, since_v5


def lines(out):
    return [json.loads(line) for line in out.splitlines()]


def test_check_prints_a_line_for_each_and_its_status_suits_ci(cli):
    status, out, _ = cli("check", BERT, BART, "--json")
    assert (status, [line["checkpoint"] for line in lines(out)]) == (0, [BERT, BART])
    assert lines(out)[1]["digits"] == {"rule": "none", "tokens": ["123", "45", "67", "89", "01", "23"]}
    assert cli("check", BART, "--fail-on", "warning")[0] == 1
    status, out, _ = cli("check", "/no/such/folder", BERT, "--json")
    assert (status, ["error" in line for line in lines(out)]) == (2, [True, False])


@since_v5
def test_check_prints_the_repair_of_a_drift(cli):
    assert '+  "tokenizer_class": "PreTrainedTokenizerFast"' in cli("check", SMOL)[1]


def snapshot(folder):
    return {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in folder.glob("*/*.json")}


def test_a_scan_survives_broken_checkpoints_and_loops_and_changes_nothing(cli, copy_of, tmp_path):
    broken, good, bare = copy_of("demo:bpe"), copy_of("demo:wordpiece"), copy_of(BERT, "config.json")
    (broken / "tokenizer.json").write_text("{")
    (good / "loop").symlink_to(tmp_path)
    (good / "1_Pooling").mkdir()
    (good / "1_Pooling" / "config.json").write_text("{}")
    cached = tmp_path / "models--org--name"
    shutil.copytree(good, cached / "blobs", ignore=shutil.ignore_patterns("loop", "1_*"))
    (cached / "snapshots" / "abc").mkdir(parents=True)
    for blob in (cached / "blobs").iterdir():
        (cached / "snapshots" / "abc" / blob.name).symlink_to(blob)
    before = snapshot(tmp_path)
    status, out, _ = cli("scan", tmp_path, "--json")
    found = lines(out)
    assert [line["checkpoint"] for line in found] == list(map(str, (broken, good, bare, cached / "snapshots" / "abc")))
    assert "damaged" in found[0]["error"]
    assert [[each["code"] for each in line["findings"]] for line in found[1:]] == [[], ["no-vocabulary"], []]
    assert (status, snapshot(tmp_path)) == (2, before)
    assert "error no-vocabulary" in " ".join(cli("scan", bare)[1].split())


def test_a_scan_of_nothing_says_so(cli, tmp_path):
    assert "no checkpoint under" in cli("scan", tmp_path)[2]
    assert "not a folder" in cli("scan", tmp_path / "missing")[2]
