"""Learn: short lessons in which you predict a batch, and then see it."""

from tokviz.ui import learn_page
from tokviz.ui.workbench import Page, workbench

page = Page(learn_page.results, learn_page.ACTIONS, shares=False, is_lesson=True, load=learn_page.after_loading)
workbench(learn_page.begin_lesson(), page)
