"""Explore: what the model receives, and what is wrong with it."""

from tokviz.ui import explore_page
from tokviz.ui.frame import begin_page
from tokviz.ui.workbench import Page, workbench

workbench(begin_page(), Page(explore_page.results))
