import bz2
import io
import lzma
import zipfile

import pyarrow as pa
from openpyxl import Workbook
from playwright.sync_api import expect

from tests.browser.test_dataset import give_path, open_page, upload
from tests.support.data_files import jsonl


def reviews(rows):
    return jsonl([{"text": "the reply was late", "author": "Ann"}] * rows).encode()


def workbook(**sheets):
    book, saved = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, (column, rows) in sheets.items():
        sheet = book.create_sheet(name)
        for row in [[column, "stars"], *[["the reply was late", 1]] * rows]:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def zipped(data):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.jsonl", data)
    return saved.getvalue()


def odd_folder(folder):
    (folder / "a.jsonl").write_bytes(reviews(30))
    (folder / "licenses.jsonl.xz").write_bytes(lzma.compress(reviews(20)))
    (folder / "other.jsonl").write_text(jsonl([{"body": "hello"}] * 3))
    (folder / "README.md").write_text("# Reviews\n")
    (folder / "more.avro").write_bytes(b"Obj\x01")
    return folder


def test_the_sheets_that_are_measured_and_those_left_out_are_both_shown(app):
    page = open_page(app)
    figures, sheet = page.locator(".tv-survey"), page.get_by_role("combobox", name="sheet")
    upload(page, "a.xlsx", workbook(May=("text", 30), June=("text", 20), Notes=("remark", 2)))
    expect(figures).to_contain_text("50 rows ·")
    expect(sheet).to_have_value("all that fit")
    expect(page.locator(".tv-first-rows")).to_contain_text("XLSX, 2 sheets")
    expect(page.locator(".tv-left-out")).to_contain_text("Notes")
    sheet.select_option("June")
    expect(figures).to_contain_text("20 rows ·")
    expect(page.locator(".tv-left-out")).to_contain_text("May")
    sheet.select_option("all that fit")
    expect(figures).to_contain_text("50 rows ·")


def test_the_files_and_columns_left_out_of_a_folder_are_named_above_the_chart(app, tmp_path):
    page = open_page(app)
    give_path(page, odd_folder(tmp_path))
    expect(page.locator(".tv-survey")).to_contain_text("50 rows ·")
    for name in ("other.jsonl", "README.md", "more.avro", "author"):
        expect(page.locator(".tv-left-out")).to_contain_text(name)


def test_a_compressed_upload_is_measured(app):
    page = open_page(app)
    packers = {
        "a.jsonl.zst": lambda data: pa.compress(data, "zstd", asbytes=True),
        "a.jsonl.xz": lzma.compress,
        "a.jsonl.bz2": bz2.compress,
        "a.zip": zipped,
    }
    for rows, (name, pack) in enumerate(packers.items(), 11):
        upload(page, name, pack(reviews(rows)))
        expect(page.locator(".tv-survey")).to_contain_text(f"{rows} rows ·")
