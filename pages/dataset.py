"""Dataset: the token lengths of your own data, and what a max_length will cost."""

from tokviz.ui import dataset_page, dataset_sources
from tokviz.ui.frame import begin_page
from tokviz.ui.workbench import Page, workbench

visit = begin_page(settings=dataset_sources.sidebar)
dataset_sources.source_picker(visit)
workbench(visit, Page(dataset_page.results, dataset_page.ACTIONS, has_inputs=False, shares=False))
