from playwright.sync_api import expect

from tests.support.locators import button, cells, choose

BLOCK_STORAGE = """
for (const name of ["localStorage", "sessionStorage"]) {
  const real = window[name];
  const refuse = (key) => { if (key.startsWith("tokviz")) throw new DOMException("denied", "SecurityError"); };
  const [get, set] = [real.getItem.bind(real), real.setItem.bind(real)];
  const storage = { getItem: (key) => (refuse(key), get(key)), setItem: (key, to) => (refuse(key), set(key, to)) };
  Object.defineProperty(window, name, { value: { ...storage, removeItem() {} } });
}
"""


def test_undo_outlasts_a_setting_and_redo_follows_it(app):
    page = app("demo:wordpiece", ["sky"])
    field = page.get_by_label("Text 1", exact=True)
    field.fill("the sky")
    expect(cells(page)).to_have_count(4)
    choose(page, "padding_side", "left")
    expect(page.locator(".tv-undo")).to_contain_text("padding_side")
    button(page, "Undo").click()
    expect(page.locator(".tv-undo")).to_contain_text("Typed")
    button(page, "Undo").click()
    expect(field).to_have_value("sky")
    button(page, "Redo").click()
    expect(field).to_have_value("the sky")


def test_back_keeps_the_edits_made_since_a_link_was_opened(app):
    page = app("demo:wordpiece", ["sky"])
    page.get_by_label("Text 1", exact=True).fill("the sky")
    expect(cells(page)).to_have_count(4)
    page.get_by_role("link", name="Compare").click()
    page.wait_for_url("**/compare*")
    page.go_back()
    expect(cells(page)).to_have_count(4)
    page.goto("data:text/html,elsewhere")
    page.go_back()
    expect(page.get_by_label("Text 1", exact=True)).to_have_value("the sky")


def test_the_page_works_where_storage_is_blocked(app):
    page = app("demo:wordpiece", ["sky"])
    page.add_init_script(BLOCK_STORAGE)
    page.reload()
    button(page, "Aa: large type").click()
    expect(page.locator(".tv-large")).to_have_count(1)
    expect(cells(page)).to_have_count(3)
