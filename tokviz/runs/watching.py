"""Recording a block of code in this process."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tokviz.recorder.calls import Recorder
from tokviz.recorder.hooks import Hooks
from tokviz.recorder.models import class_names
from tokviz.runs.recording import Recording, collect


class Watching:
    def __init__(self, batches: int, variables: Iterable[Any]) -> None:
        """A tokenizer among the `variables` may have made a batch before the block."""
        # A folder, since a DataLoader's workers write too.
        self._folder = tempfile.TemporaryDirectory(prefix="tokviz-run-", ignore_cleanup_errors=True)
        self._recorder = Recorder(self._folder.name, batches)
        for each in variables:
            if "PreTrainedTokenizerBase" in class_names(each):
                self._recorder.tokenizers.note(each)
            elif "ProcessorMixin" in class_names(each):
                self._recorder.tokenizers.note_processor(each)
        self._hooks = Hooks(self._recorder)
        sys.meta_path.insert(0, self._hooks)

    def end(self, error: BaseException | None) -> Recording:
        sys.meta_path.remove(self._hooks)
        self._hooks.remove()
        self._recorder.end(error)
        with self._folder as folder:
            return collect(Path(folder), has_failed=error is not None)
