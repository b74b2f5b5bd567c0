"""Mistral's `tekken.json`."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from tokviz.checkpoints.files import read_json
from tokviz.checkpoints.formats.engine import Engine, require
from tokviz.checkpoints.pieces import byte_token
from tokviz.errors import TokvizError, first_line, is_fault

_MOST_SPECIALS = 100_000
_PYTHON = """\
from mistral_common.tokens.tokenizers.tekken import Tekkenizer

tekken = Tekkenizer.from_file(path)
ids = [tekken.encode(text, bos={}, eos=False) for text in texts]"""


def read(file: Path, name: str, pattern: str | None) -> Engine:
    require("mistral_common", "mistral-common", "mistral", name)
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    try:
        # The library makes up a name for each special token that the file counts.
        config = read_json(file.parent, file.name, name)["config"]
        if config["default_num_special_tokens"] > _MOST_SPECIALS:
            raise ValueError("it counts too many special tokens")
        tekken = Tekkenizer.from_file(file)
        specials = range(tekken.num_special_tokens)
        tokens = [
            tekken.id_to_piece(id) if id in specials else byte_token(tekken.id_to_byte_piece(id))
            for id in range(tekken.n_words)
        ]
        roles = {role: getattr(tekken, f"{role}_id") for role in ("bos", "eos", "pad", "unk")}
    except BaseException as error:
        if isinstance(error, TokvizError) or not is_fault(error):
            raise
        raise TokvizError(f"mistral-common cannot load {name} ({first_line(error)}): get that file again.") from error
    return Engine(
        library="mistral-common",
        version=version("mistral-common"),
        algorithm="Byte-level BPE",
        tokens=tokens,
        spelling="bytes",
        encode=lambda texts, _: [tekken.encode(text, bos=False, eos=False) for text in texts],
        python=lambda frames, _: _PYTHON.format(frames),
        specials=frozenset(specials),
        roles=roles,
        frame=([tekken.bos_id], ()),
        reads_specials=False,
        chat_template=_template(file),
        settings={"pre-tokenizer": {"pattern": config["pattern"]}},
        details=[("version", tekken.version.value)],
    )


def _template(file: Path) -> str | None:
    """The Jinja template that mistral-common writes for this tokenizer."""
    from mistral_common.integrations.chat_templates.chat_templates import convert_tokenizer_to_chat_template

    with tempfile.TemporaryDirectory() as folder:  # The library goes by the file's name.
        try:
            return str(convert_tokenizer_to_chat_template(shutil.copyfile(file, Path(folder, "tekken.json"))))
        except (ValueError, AssertionError, ImportError):  # It has none for some tokenizers.
            return None
