"""Finding things on the page as a reader would."""


def cells(page, field="tokens"):
    return page.locator(f'.tv-grid [data-field="{field}"]')


def box(locator):
    """Where an element is. `bounding_box` gives None if the view is redrawn while it looks."""
    for _ in range(100):
        if found := locator.bounding_box():
            return found
    raise AssertionError(f"{locator} is not shown")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def choose(page, key, label):
    page.locator(f".st-key-setting-{key}").get_by_text(label, exact=True).click()


def pick(page, name):
    field = page.get_by_role("combobox", name="Checkpoint")
    field.click()
    field.fill(name)
    field.press("Enter")


def download(page, start):
    with page.expect_download() as waiting:
        start()
    return waiting.value.path()


def export(page, item):
    button(page, "Export").click()
    return download(page, page.get_by_role("button", name=item).click)
