"""A data file gives its true text, or a sentence that names the first line that is not UTF-8."""

import json

import pytest

from tokviz.dataset.readers.files import DataFile
from tokviz.dataset.readers.text_files import as_text
from tokviz.errors import TokvizError

ENGLISH = [f"Order {n} arrived on time, and the box was in good shape" for n in range(600)]
FRENCH = ["Le café était déjà froid", "Très bonne qualité, je suis ravie", "Où est passée ma commande ?"]
CHINESE = ["这个产品的质量非常好，我很喜欢。", "送货速度太慢了，不会再买。", "联通"]


def read(data):
    return "".join(as_text(DataFile("a.txt", data), None).lines())


@pytest.mark.parametrize("encoding", ["cp1252", "gbk", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("layout", ["first", "last", "repeated", "after megabytes", "on a long line"])
def test_the_usual_encodings_need_no_flag_wherever_their_characters_stand(encoding, layout):
    odd = CHINESE if encoding == "gbk" else FRENCH
    lines = {
        "first": [*odd, *ENGLISH],
        "last": [*ENGLISH, *odd],
        "repeated": odd[:1] * 3000,
        "after megabytes": [*ENGLISH * 150, *odd],
        "on a long line": [" ".join([*ENGLISH, *odd])],
    }[layout]
    text = "\r\n".join(lines)
    assert read(text.encode(encoding)) == text


def test_colour_codes_do_not_keep_a_code_page_from_being_read():
    text = "\n".join(f"\x1b[31m{line}\x1b[0m" for line in FRENCH)
    assert read(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", ["Łódź", "Wałęsa", "dziękuję"]),
        ("cp1256", ["شكرا", "القاهرة", "مرحبا"]),
        ("mac_roman", ["café", "déjà", "qualité"]),
    ],
)
def test_foreign_words_in_english_do_not_pass_as_cp1252(encoding, words):
    lines = [*ENGLISH[:4], *(f"{line} {word}" for line, word in zip(ENGLISH, words * 30, strict=False))]
    with pytest.raises(TokvizError, match=r"Line 5 of “a.txt” is not UTF-8.*--encoding"):
        read("\n".join(lines).encode(encoding))


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("rows", [1, 2000])
def test_a_file_that_is_partly_utf_8_is_refused_whichever_part_is_larger(rows, is_first):
    foreign = "".join(f"{n} {FRENCH[n % 3]}\n" for n in range(rows)).encode("cp1252")
    utf8 = "We met at the café on the corner of the street\n".encode()
    with pytest.raises(TokvizError, match=f"Line {1 if is_first else 2} of “a.txt” is not UTF-8"):
        read(foreign + utf8 if is_first else utf8 + foreign)


@pytest.mark.parametrize("line", [1, 301])
def test_a_stray_byte_in_jsonl_is_named_by_its_line_in_any_shard(cli, save, line):
    rows = [json.dumps({"text": text}).encode() for text in ENGLISH[:300]]
    first = save("a.jsonl", b"\n".join(rows))
    rows.insert(line - 1, b'{"text": "caf\xe9"}')
    status, out, err = cli("lengths", "demo:bpe", first, save("b.jsonl", b"\n".join(rows)))
    assert (status, out) == (2, "")
    assert err.startswith(f"Line {line} of “b.jsonl” is not UTF-8") and "--encoding" in err


def test_joined_jsonl_files_lose_no_row_to_their_byte_order_marks(lengths, save):
    report = lengths(save("a.jsonl", '{"text": "a"}\n{"text": "b"}\n'.encode("utf-8-sig") * 3), checkpoint="demo:bpe")
    assert (report["count"], report["skipped"]) == (6, 0)


@pytest.mark.parametrize("line", ["Store below 20 °C", "It is 70 °F", "5 µm thick"])
@pytest.mark.parametrize("rows", [1, 3, 30])
def test_a_sign_in_english_is_never_taken_for_half_of_an_asian_character(line, rows):
    text = "\n".join([line] * rows)
    try:
        assert read(text.encode("cp1252")) == text
    except TokvizError as error:
        assert "Line 1 of “a.txt” is not UTF-8" in str(error)
