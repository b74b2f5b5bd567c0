"""A model in memory as plain data."""

from __future__ import annotations

import json
import re
from typing import Any


def class_names(value: object) -> list[str]:
    return [each.__name__ for each in type(value).__mro__]


def transformer_in(model: Any) -> Any:
    """The transformers model inside an adapter or any other wrapper, if there is one."""
    modules = model.modules() if callable(getattr(model, "modules", None)) else ()
    return next((each for each in modules if "PreTrainedModel" in class_names(each)), None)


def compiled_in(wrapper: Any) -> Any:
    """The module inside torch's own wrappers, such as those of torch.compile and DDP."""
    while len(children := list(wrapper.children())) == 1 and type(wrapper).__module__.startswith("torch."):
        wrapper = children[0]
    return wrapper


def describe(model: Any) -> dict[str, Any] | None:
    """For a model or a config, which may have been resized or given a PAD since it was loaded."""
    base = transformer_in(model)
    config = model if base is None else base.config
    if not hasattr(config, "to_json_string"):
        return None
    file = json.loads(config.to_json_string(use_diff=False))
    if base is None:
        return {"config": file}
    # The user's subclass has the head of the class that it extends.
    names = class_names(base)
    file["architectures"] = [next((name for name in names if re.search("For[A-Z]|LMHead", name)), names[0])]
    generation, tables = getattr(base, "generation_config", None), _tables(base)
    return {
        "name": str(base.name_or_path or ""),
        "class_name": type(base).__name__,
        "config": file,
        "generation": generation.to_dict() if generation else None,
        "rows": getattr(tables[0], "num_embeddings", None),
        "trained": [_trained_ids(table) for table in tables],
        "tables": [name.rpartition(".")[2] for name, each in base.named_modules() if any(each is t for t in tables)],
        "virtual_tokens": getattr(getattr(model, "active_peft_config", None), "num_virtual_tokens", None),
        "sentence_limit": getattr(model, "max_seq_length", None) if hasattr(model, "encode") else None,
    }


def _tables(model: Any) -> tuple[Any, Any]:
    try:
        return model.get_input_embeddings(), model.get_output_embeddings()
    except (NotImplementedError, AttributeError):  # It reads sound or pictures.
        return None, None


def _trained_ids(table: Any) -> list[int] | None:
    """The ids whose rows of the table are trained, or None for all."""
    trained = [name for name, each in table.named_parameters() if each.requires_grad] if table is not None else None
    if trained is None or any("trainable_tokens" not in name for name in trained):
        return None
    chosen = (ids for each in table.modules() for ids in vars(each).get("token_indices", {}).values())
    return sorted({id for ids in chosen for id in ids}) if trained else []
