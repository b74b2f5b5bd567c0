"""Checkpoint: whether a tokenizer loads as its files say, its vocabulary, and a scan of many."""

from tokviz.ui import checkpoint_page
from tokviz.ui.frame import begin_page
from tokviz.ui.workbench import Page, workbench

workbench(begin_page(settings=None), Page(checkpoint_page.results, checkpoint_page.ACTIONS, has_inputs=False))
