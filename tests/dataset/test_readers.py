import gzip
import io
import subprocess
import sys
from itertools import cycle, islice
from zipfile import ZIP_DEFLATED, ZipFile

import datasets
import openpyxl
import pytest

from tests.support.data_files import CHINESE_TEXTS, SAVED, TEXTS, delimited, expected, figures, jsonl, records, written
from tests.support.driving import ROOT
from tests.support.quick import import_torch, skip_if_quick
from tests.support.running import BERT, GPT2, SMOL, WAV2VEC, library

PICTURE = (ROOT / "docs/images/turns.png").read_bytes()


@pytest.mark.parametrize("flags", [(), ("--column", "text")], ids=["suggested", "named"])
@pytest.mark.parametrize("name", SAVED)
def test_each_way_of_saving_gives_the_lengths_of_the_library(save, lengths, name, flags):
    assert figures(lengths(save(name, SAVED[name]), *flags)) == expected(GPT2, TEXTS)


def test_gbk_is_read_and_named(save, lengths):
    report = lengths(save("gbk.csv", delimited(CHINESE_TEXTS, header=("编号", "评论", "标签")).encode("gbk")))
    assert figures(report) == expected(GPT2, CHINESE_TEXTS)
    assert (report["read"]["encoding"], report["read"]["columns"]) == ("gb18030", ["评论"])


@pytest.mark.parametrize(("encoding", "flags"), [("utf-8", ()), ("cp1252", ("--encoding", "cp1252"))])
def test_accents_that_come_only_after_megabytes_of_ascii_are_read_rightly(save, lengths, encoding, flags):
    filler = "".join(f"a,{'x' * 1000}\n" for _ in range(6000))
    path = save("late.csv", f"text,other\n{filler}{TEXTS[6].replace(',', '')},x\n".encode(encoding))
    assert lengths(path, *flags)["longest"][0]["text"] == TEXTS[6].replace(",", "")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n\n", "\r"])
def test_plain_text_has_a_row_on_each_line_whatever_it_holds(save, lengths, ending):
    lines = [f"{n}, or so; a | b" for n in range(9)] + ["NA", '"open', "a\u2028b\x0cc"]
    assert figures(lengths(save("lines.txt.gz", gzip.compress(ending.join(lines).encode())))) == expected(GPT2, lines)


def test_a_file_without_a_header_keeps_its_first_row(save, lengths):
    report = lengths(save("bare.csv", delimited(header=None)))
    assert (figures(report), report["read"]["header_line"]) == (expected(GPT2, TEXTS), 0)


def test_a_value_that_is_a_usual_name_is_no_header(save, lengths):
    report = lengths(save("kinds.csv", "kind,payload\nimage,a red fox\ntext,hello\nimage,a hen\ntext,the blue sky\n"))
    assert (report["count"], report["read"]["columns"]) == (4, ["payload"])


def test_unquoted_tsv_and_unquoted_single_columns_keep_their_marks(save, lengths):
    texts = ['"Never" she said, twice', '"open and, so on', "plain"]
    assert figures(lengths(save("a.tsv", "text\tn\n" + "".join(f"{t}\t1\n" for t in texts)))) == expected(GPT2, texts)
    texts = ["Hello, world", "one, two, three", "Fine, thanks"]
    assert figures(lengths(save("b.csv", "\n".join(["text", *texts])))) == expected(GPT2, texts)


def test_a_saved_dataset_a_folder_and_a_glob(save, lengths, tmp_path):
    import_torch()  # datasets imports it wherever it is listed, even as blocked.
    rows = datasets.Dataset.from_list(records())
    datasets.DatasetDict(train=rows.select(range(30)), test=rows.select(range(30, len(rows)))).save_to_disk(
        tmp_path / "d"
    )
    save("parts/a.csv", delimited(TEXTS[:9]))
    save("parts/b.csv", "")
    save("parts/c.jsonl", jsonl({"TEXT": text} for text in TEXTS[9:]))
    save("parts/README.txt", "Not data.")
    for path in ("d", "parts", "parts/*", "d/**/*.arrow"):
        assert figures(lengths(tmp_path / path)) == expected(GPT2, TEXTS)


def test_pairs_and_nested_columns(save, lengths):
    path = save(
        "pairs.jsonl", jsonl({"pair": {"a": a, "b": b}} for a, b in zip(TEXTS, ["", *TEXTS[:0:-1]], strict=True))
    )
    report = lengths(path, "--column", "pair.a", "--pair", "pair.b", checkpoint=BERT)
    assert figures(report) == expected(BERT, TEXTS, ["", *TEXTS[:0:-1]])


def test_a_python_tokenizer_is_measured_too(save, lengths):
    assert figures(lengths(save("a.csv", delimited()), checkpoint=WAV2VEC)) == expected(WAV2VEC, TEXTS)


def test_chats_in_each_form_are_measured_as_rendered(save, lengths):
    chats = [[{"role": "user", "content": text}, {"role": "assistant", "content": "Yes."}] for text in TEXTS]
    want = expected(SMOL, library(SMOL).apply_chat_template(chats, tokenize=False), add_special_tokens=False)
    sharegpt = [[{"from": "human", "value": text}, {"from": "gpt", "value": "Yes."}] for text in TEXTS]
    for path, flags in [
        (save("a.jsonl", jsonl({"messages": chat} for chat in chats)), ()),
        (save("b.jsonl", jsonl({"conversations": chat} for chat in sharegpt)), ()),
        (save("c.csv", delimited(list(map(str, chats)))), ()),
        (save("d.jsonl", jsonl({"q": text, "a": "Yes."} for text in TEXTS)), ("--column", "q", "--completion", "a")),
    ]:
        assert figures(lengths(path, *flags, checkpoint=SMOL)) == want


def test_bad_rows_are_skipped_counted_and_placed_and_spare_the_rest(save, lengths):
    rows = ["id,text", '1,"two\nlines"', "2,too,many", "3", '4,"never closed', "5,fine", "id,text", "6,also fine"]
    report = lengths(save("bad.csv", "\n".join(rows)))
    assert (report["count"], report["skipped"]) == (3, 4)
    assert [(row["line"], row["reason"][:13]) for row in report["skipped_rows"]] == [
        (4, "has 3 fields,"), (5, "has 1 field, "), (6, "has a quotati"), (8, "repeats the h"),
    ]  # fmt: skip
    lines = ['{"text": "a"}', "{broken", "", '{"text": null}', '{"text": 7}', '{"text": "\\ud800"}', '{"text": ""}']
    report = lengths(save("bad.jsonl", "\n".join(lines).encode() + b'\n{"text": "caf\xe9"}'), "--encoding", "utf-8")
    assert (report["count"], [row["line"] for row in report["skipped_rows"]]) == (2, [2, 4, 5, 6, 8])


@pytest.mark.parametrize(
    ("name", "content", "flags", "says"),
    [
        ("a.csv", "", (), "is empty"),
        ("a.csv", "\n \n", (), "is empty"),
        ("a.json", "[]", (), "is empty"),
        ("a.csv", "id,text\n", (), "a header and no rows"),
        (
            "a.csv",
            delimited(),
            ("--column", "txt"),
            "no column “txt”, only “id”, “text” and “label”: did you mean “text”?",
        ),
        ("a.csv", "Text,TEXT\na,b\n", ("--column", "text"), "several columns"),
        ("a.csv", "text,text\na,b\n", ("--column", "text"), "several columns"),
        ("a.csv", "a,b;c\nx,y;z\nu,v;w\n", (), "at each comma as at each semicolon"),
        ("a.csv", PICTURE, (), "is not text"),
        ("a.png", PICTURE, (), "not read as data"),
        ("a.jsonl", PICTURE, (), "a.jsonl"),
        ("a.parquet", "id,text", (), "cannot be read as Parquet"),
        ("a.xlsx", "id,text", (), "cannot be read as XLSX"),
        ("a.csv.gz", SAVED["packed.csv.gz"][:-40], (), "cannot be read as CSV"),
        ("a.json", '[{"text": "a"}, {"text": ', (), "cannot be read as JSON"),
        ("a.jsonl", '{"n": 1}\n{"n": 2}', (), "holds text"),
        ("a.csv", delimited(), ("--encoding", "klingon"), "no encoding"),
        ("a.csv", delimited(), ("--completion", "label"), "no chat template"),
        ("a.xlsx", SAVED["clean.xlsx"], ("--sheet", "Other"), "no sheet “Other”"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_cannot_be_read_gets_a_sentence(save, cli, name, content, flags, says):
    status, out, err = cli("lengths", "demo:bpe", save(name, content), *flags)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert says in err


def test_the_user_can_overrule_each_guess(save, lengths):
    path = save("a.csv", "a,b;c\nx,y;Привет\nu,v;мир\n".encode("cp1251"))
    report = lengths(path, "--separator", ";", "--encoding", "cp1251", "--header-line", "0", "--column", "column 2")
    assert figures(report) == expected(GPT2, ["c", "Привет", "мир"])


RUSSIAN = [f"Отзыв {n}: очень хороший товар" for n in range(20)]


@pytest.mark.parametrize("filler", [0, 300])
def test_cp1251_is_read_and_named_as_a_guess(save, lengths, filler):
    texts = [*["plain words"] * filler, *RUSSIAN]
    report = lengths(save("a.csv", delimited(texts).encode("cp1251")))
    assert (figures(report), report["read"]["encoding"]) == (expected(GPT2, texts), "cp1251")
    assert "cp1251 is a guess" in report["findings"][-1]["message"]


FRENCH = ["Le café était déjà froid", "Très bonne qualité, je suis ravie", "Où est passée ma commande ?"]
GERMAN = ["Die Lieferung kam zu spät", "Schöne Farbe, aber die Größe stimmt nicht", "Für den Preis völlig in Ordnung"]
POLISH = ["Przesyłka dotarła za późno", "Jakość jest świetna, dziękuję", "Proszę o zwrot pieniędzy"]
ARABIC = ["وصلت الشحنة في الوقت المحدد", "المنتج جيد والسعر مناسب", "لن أشتري من هذا المتجر مرة أخرى"]
ENGLISH = ["It’s a “fine” kettle – for the price", "The manual was missing", "Worth every penny of the £5"]


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1252", FRENCH),
        ("cp1252", GERMAN),
        ("cp1252", ENGLISH),
        ("cp1253", ["Η παραγγελία έφτασε αργά", "Πολύ καλή ποιότητα για την τιμή της"]),
        ("cp932", ["商品はすぐに届きました。", "とても使いやすくて、気に入っています。"]),
        ("euc_kr", ["배송이 빨라서 좋았습니다.", "가격에 비해 품질이 아주 좋아요."]),
        ("big5", ["這個產品的品質非常好，我很喜歡。", "送貨速度太慢了，不會再買。"]),
    ],
)
def test_the_usual_code_pages_need_no_flag(save, lengths, encoding, texts):
    report = lengths(save("a.csv", delimited(texts * 5).encode(encoding)))
    assert figures(report) == expected(GPT2, texts * 5)
    assert report["findings"][-1]["code"] == "encoding-guessed"


@pytest.mark.parametrize(
    ("encoding", "texts", "line"),
    [
        ("cp1250", POLISH * 9, 2),
        ("cp1256", ARABIC * 9, 2),
        ("mac_roman", FRENCH * 9, 2),
        ("mac_roman", GERMAN * 9, 2),
        ("cp1250", ["plain words"] * 2000 + POLISH, 2002),
    ],
)
def test_an_encoding_that_is_in_doubt_is_asked_for_in_any_shard(save, lengths, cli, encoding, texts, line):
    first, second = save("a.csv", delimited(TEXTS[:6])), save("b.csv", delimited(texts).encode(encoding))
    status, out, err = cli("lengths", "demo:bpe", first, second)
    assert (status, out) == (2, "")
    assert err.startswith(f"Line {line:,} of “b.csv” is not UTF-8") and "--encoding" in err
    assert figures(lengths(first, second, "--encoding", encoding)) == expected(GPT2, [*TEXTS[:6], *texts])


@pytest.mark.parametrize("line", [7, 900])
@pytest.mark.parametrize("texts", [RUSSIAN, FRENCH, GERMAN, ENGLISH, CHINESE_TEXTS], ids=lambda texts: texts[0][:5])
def test_a_stray_byte_in_utf_8_is_named_by_its_line_and_costs_one_row_once_utf_8_is_given(
    save, lengths, cli, texts, line
):
    rows = list(islice(cycle(texts), 1000))
    lines = [row.encode() for row in rows]
    path = save("a.txt", b"\n".join([*lines[: line - 1], b"caf\xe9 au lait", *lines[line - 1 :]]))
    status, out, err = cli("lengths", "demo:bpe", path)
    assert (status, out) == (2, "")
    assert err.startswith(f"Line {line} of “a.txt” is not UTF-8") and "--encoding" in err
    report = lengths(path, "--encoding", "utf-8")
    assert figures(report) == expected(GPT2, rows) | {"skipped": 1}
    assert report["skipped_rows"][0]["line"] == line


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.json", '["Привет",\n"мир",\n"STRAY"]'),
        ("object.json", '{"text": ["Привет",\n"мир",\n"STRAY"]}'),
        ("a.conll", "Привет O\nмир O\nSTRAY O\n"),
    ],
)
def test_each_text_format_names_the_line_of_a_stray_byte(save, cli, name, content):
    status, _, err = cli("lengths", "demo:bpe", save(name, content.encode().replace(b"STRAY", b"caf\xe9")))
    assert (status, err.startswith(f"Line 3 of “{name}” is not UTF-8")) == (2, True)


@pytest.mark.parametrize("text", ["plain words", "\x1b[31mred\x1b[0m", '<meta charset="windows-1252">', "a+AOk-b ~{"])
def test_ascii_is_utf_8(save, lengths, text):
    report = lengths(save("a.csv", delimited([text] * 9)))
    assert (figures(report), report["read"]["encoding"]) == (expected(GPT2, [text] * 9), "utf-8")
    assert "encoding-guessed" not in [finding["code"] for finding in report["findings"]]


@pytest.mark.parametrize("name", ["bom.csv", "loose.jsonl", "bom.json"])
def test_a_byte_order_mark_is_no_text_where_utf_8_is_given(save, lengths, name):
    assert figures(lengths(save(name, SAVED[name]), "--encoding", "utf-8")) == expected(GPT2, TEXTS)


@pytest.mark.parametrize(
    ("content", "header_line"),
    [
        ("Name,What did you think of the course?\nAda,It was very good\nBob,Too long for me\n", 1),
        ("country,2019,2020\nThe north of it,4,5\nThe south,6,7\n", 1),
        ("Good morning\nHello there\nThank you\n", 0),
        ("Great film,pos\nToo long,neg\nNot bad,neutral\n", 0),
        ("What is a plum?,A fruit\nWho wrote it?,Nobody knows\n", 0),
    ],
)
def test_a_header_is_told_from_data_by_the_rows_under_it(save, lengths, content, header_line):
    report = lengths(save("a.csv", content))
    assert (report["read"]["header_line"], report["count"]) == (header_line, content.count("\n") - header_line)


def test_a_first_row_that_could_be_either_gets_a_warning(save, lengths):
    assert lengths(save("a.csv", "hello,bonjour\ncat,chat\ndog,chien\n"))["findings"][0]["code"] == "header-guessed"


def test_quotation_marks_in_an_unquoted_tsv_join_no_rows(save, lengths):
    texts = ['"Open, and so on', "plain", 'a nail of 5"']
    assert figures(lengths(save("a.tsv", "text\tn\n" + "".join(f"{t}\t1\n" for t in texts)))) == expected(GPT2, texts)


def book_with(change):
    book = openpyxl.load_workbook(io.BytesIO(SAVED["clean.xlsx"]))
    change(book)
    return written(book.save)


def test_a_hidden_sheet_is_read_only_by_name(save, lengths):
    def hide(book):
        sheet = book.create_sheet("Old", 0)
        sheet.append(["text"]), sheet.append(["stale"])
        sheet.sheet_state, book.active = "hidden", 1

    path = save("a.xlsx", book_with(hide))
    assert (lengths(path)["count"], lengths(path, "--sheet", "Old")["count"]) == (len(TEXTS), 1)


def huge_cell():
    packed = io.BytesIO()
    with ZipFile(io.BytesIO(SAVED["clean.xlsx"])) as old, ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as new:
        for name in old.namelist():
            before, marker, after = old.read(name).partition(b"Short")
            with new.open(name, "w") as part:
                for block in (before, *([b"a" * 10**7] * 60 if marker else []), after):
                    part.write(block)
    return packed.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps on memory and time")
@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("stray.xlsx", lambda: book_with(lambda book: book.active.cell(3, 16384, "x")), f"{len(TEXTS)} rows"),
        ("wide.csv", lambda: "\n".join(",".join(f"c{n}x{row}" for n in range(16384)) for row in range(40)), "rows"),
        ("deep.json", lambda: "[" * 100_000 + "]" * 100_000, "levels deep"),
        (
            "long.json.gz",
            lambda: gzip.compress(b'["' + b"a" * 10**7) + gzip.compress(b"a" * 10**7) * 90,
            "over the limit",
        ),
        ("long.xlsx", huge_cell, "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_past_a_limit_takes_little_memory_and_time(save, name, content, says):
    skip_if_quick("a new process")
    capped = ["prlimit", f"--data={2**30}", "--cpu=40", sys.executable, "-m", "tokviz.cli"]
    done = subprocess.run([*capped, "lengths", "demo:bpe", save(name, content())], capture_output=True, text=True)
    assert says in done.stdout + done.stderr
