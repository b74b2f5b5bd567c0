"""A fixed tokenizer as a zip that `AutoTokenizer` loads once it is unpacked."""

import shutil
import tempfile
from pathlib import Path

from tokviz.checkpoints import Checkpoint


def tokenizer_zip(checkpoint: Checkpoint) -> bytes:
    tokenizer = checkpoint.copy_tokenizer()
    # How it was loaded here would otherwise be saved as a setting.
    tokenizer.init_kwargs.pop("local_files_only", None)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "tokenizer")
        tokenizer.save_pretrained(folder)
        return Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
