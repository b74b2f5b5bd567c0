"""The pages, in the order of the navigation. The first one opens the app."""

from typing import Any

from tokviz.ui.page import Page
from tokviz.ui.pages import checkpoint, compare, dataset, explore, fix_padding, learn

PAGES: dict[str, Page[Any]] = {
    module.PAGE.name: module.PAGE for module in (explore, fix_padding, compare, dataset, checkpoint, learn)
}
