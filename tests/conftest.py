import io
import os
import shutil
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.support.running import folder_of
from tokviz.checkpoints.files import is_tokenizer_file
from tokviz.cli.commands import main

# As the command sets it, which here starts after the Hub's client was imported.
os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def copy_of(tmp_path):
    """Copies a checkpoint's tokenizer files, or only the named ones, into a new folder."""

    def copy(checkpoint, *names):
        target = tmp_path / f"copy-{len(list(tmp_path.iterdir()))}"
        target.mkdir()
        for file in folder_of(checkpoint).iterdir():
            if file.name in names or (not names and is_tokenizer_file(file.name)):
                shutil.copyfile(file, target / file.name)
        return target

    return copy


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command's entry point in this process: exit status, stdout, stderr."""

    def call(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["tokviz", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call
