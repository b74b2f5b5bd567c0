"""A fixed tokenizer as a zip that `AutoTokenizer` loads once it is unpacked."""

import shutil
import tempfile
from pathlib import Path

from tokviz.checkpoints import Checkpoint
from tokviz.errors import TokvizError


def tokenizer_zip(checkpoint: Checkpoint) -> bytes:
    if engine := checkpoint.facts.engine:
        raise TokvizError(f"{engine.library} does not pad, so there is nothing to download: keep the PAD in your code.")
    tokenizer = checkpoint.copy_tokenizer()
    # How it was loaded here would otherwise be saved as a setting.
    tokenizer.init_kwargs.pop("local_files_only", None)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "tokenizer")
        tokenizer.save_pretrained(folder)
        return Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
