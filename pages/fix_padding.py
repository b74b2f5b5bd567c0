"""Fix padding: the fixes for a missing PAD side by side, and the proof on the real model."""

from tokviz.ui import pad_page
from tokviz.ui.frame import begin_page
from tokviz.ui.workbench import Page, workbench

workbench(begin_page(), Page(pad_page.results, pad_page.ACTIONS))
