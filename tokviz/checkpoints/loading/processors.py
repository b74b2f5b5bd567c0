"""Reading the processor of a checkpoint that takes pictures."""

from pathlib import Path
from typing import Any

from tokviz.checkpoints.files import read_json
from tokviz.checkpoints.loading.tokenizer import missing_package
from tokviz.checkpoints.processor import Processor, outsized, takes_pictures
from tokviz.errors import first_line


def read_processor(folder: Path, name: str, tokenizer: Any, is_untrusted: bool) -> Processor | str | None:
    """The processor, or why it cannot be loaded, or None for a checkpoint without one.

    The tokenizer becomes the processor's: it may gain tokens, and it takes the processor's template.
    """
    if not (named := _class_name(folder, name)):
        return None
    import transformers

    try:
        kind = getattr(transformers, named, None)
        if not (isinstance(kind, type) and issubclass(kind, transformers.ProcessorMixin)):
            return f"its processor, {named}, is not in transformers {transformers.__version__}"
        stated = read_json(folder, "processor_config.json", name) if is_untrusted else {}
        # A processor writes out that many tokens, and some do so as they are built.
        if fault := next(outsized({key: stated[key] for key in stated if "seq_len" in key}, {}), None):
            return f"in its processor, {fault}"
        processor = _built(kind, folder, tokenizer)
    except ImportError as error:
        return f"its processor needs {missing_package(error)}"
    except Exception as error:  # A processor can raise anything.
        return f"its processor does not load ({first_line(error)})"
    if not takes_pictures(processor):
        return None
    made, images = Processor(processor), type(processor.image_processor)
    usual = {key: getattr(images, key, None) for key in made.settings}
    if is_untrusted and (fault := next(outsized(made.settings, usual), None)):
        return f"in its processor, {fault}"
    tokenizer.chat_template = processor.chat_template or tokenizer.chat_template
    return made


def _class_name(folder: Path, name: str) -> str | None:
    """As `AutoProcessor` finds it."""
    files = ("processor_config.json", "preprocessor_config.json", "tokenizer_config.json", "config.json")
    whole, images, *_ = configs = [read_json(folder, file, name) for file in files]
    if not ("image_processor" in whole or any("image" in key or "size" in images for key in images)):
        return None
    from transformers.models.auto.processing_auto import PROCESSOR_MAPPING_NAMES

    named = next(filter(None, (config.get("processor_class") for config in configs)), None)
    named = named or PROCESSOR_MAPPING_NAMES.get(str(configs[-1].get("model_type")))
    return named and str(named)


def _built(kind: Any, folder: Path, tokenizer: Any) -> Any:
    """`AutoProcessor` would also load the parts for video and sound, and the one for video needs torchvision."""
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    images = AutoImageProcessor.from_pretrained(folder, trust_remote_code=False, local_files_only=True)
    parts = {"image_processor": images, "tokenizer": tokenizer}
    names = kind.get_attributes() if hasattr(kind, "get_attributes") else kind.attributes
    unchecked: Any = type(kind.__name__, (kind,), {"check_argument_for_proper_class": lambda *_: None})
    settings, _ = kind.get_processor_dict(folder, local_files_only=True)
    if hasattr(kind, "from_dict"):  # Where this exists, the other prints that it is deprecated.
        processor = unchecked.from_dict(settings, **{each: parts.get(each) for each in names})
    else:
        processor = unchecked.from_args_and_dict([parts.get(each) for each in names], settings)
    processor.__class__ = kind
    return processor
