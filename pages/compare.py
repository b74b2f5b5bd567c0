"""Compare: the same texts through two to four checkpoints."""

from tokviz.ui import compare_page
from tokviz.ui.frame import begin_page
from tokviz.ui.workbench import Page, workbench

page = Page(compare_page.results, compare_page.ACTIONS, pending=compare_page.pending, load=compare_page.load_others)
workbench(begin_page(settings=compare_page.sidebar), page)
