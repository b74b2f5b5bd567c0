"""Processors of several families around the demo tokenizer, and what the library gives for a chat with pictures."""

import json
from functools import cache

import transformers
from PIL import Image

from tests.support.running import folder_of

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
_TEMPLATE = (
    "OPENING{% for message in messages %}<|turn|>{{ message.role }}\n{% if message.content is string %}"
    "{{ message.content }}{% else %}{% for part in message.content %}{% if part.type == 'image' %}PICTURE"
    "{% elif part.type == 'text' %}{{ part.text }}{% endif %}{% endfor %}{% endif %}{{ eos_token }}\n{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
)
FAMILIES = ("llava", "qwen2_vl", "gemma3")


def _tokenizer(adds_bos, *markers, **named):
    from tokenizers.processors import TemplateProcessing

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder_of("demo:bpe"), extra_special_tokens=named)
    tokenizer.add_special_tokens({"bos_token": "<s>", "pad_token": "<pad>"})
    tokenizer.add_tokens(["<|turn|>", *markers], special_tokens=True)
    backend = tokenizer.backend_tokenizer
    if adds_bos:
        backend.post_processor = TemplateProcessing("<s> $A", "<s> $A $B", [("<s>", tokenizer.bos_token_id)])
    specials = {name: getattr(tokenizer, name) for name in ("bos_token", "eos_token", "pad_token")}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, extra_special_tokens=named, **specials)


def _template(picture, opening=""):
    return _TEMPLATE.replace("PICTURE", picture).replace("OPENING", opening)


@cache
def built(family):
    """LLaVA's tokenizer adds BOS, and Gemma's template writes it. "idefics2" joins neighbouring pictures."""
    if family == "llava":
        images = transformers.CLIPImageProcessor(size={"shortest_edge": 56}, crop_size={"height": 56, "width": 56})
        return transformers.LlavaProcessor(
            images, _tokenizer(True, image_token="<image>"), patch_size=14, chat_template=_template("<image>\n")
        )
    if family == "gemma3":
        named = {"boi_token": "<start_of_image>", "eoi_token": "<end_of_image>", "image_token": "<image_soft_token>"}
        images = transformers.Gemma3ImageProcessor(size={"height": 32, "width": 32})
        template = _template("<start_of_image>", "{{ bos_token }}")
        return transformers.Gemma3Processor(images, _tokenizer(True, **named), template, image_seq_length=16)
    if family == "idefics2":
        images = transformers.Idefics2ImageProcessor(size={"shortest_edge": 28, "longest_edge": 56})
        return transformers.Idefics2Processor(images, _tokenizer(False), 8, _template("<image>"))

    class Qwen2VLProcessor(transformers.Qwen2VLProcessor):
        """Its part for video needs torchvision."""

        def check_argument_for_proper_class(self, *_):
            pass

    tokenizer = _tokenizer(False, "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>")
    template = _template("<|vision_start|><|image_pad|><|vision_end|>")
    return Qwen2VLProcessor(transformers.Qwen2VLImageProcessor(), tokenizer, None, chat_template=template)


def save(family, folder):
    """As the checkpoints on the Hub have their files."""
    processor = built(family)
    processor.tokenizer.save_pretrained(folder)
    processor.image_processor.save_pretrained(folder)
    names = ("patch_size", "image_seq_length", "image_seq_len")
    settings = {name: getattr(processor, name) for name in names if name in vars(processor)}
    (folder / "processor_config.json").write_text(json.dumps({"processor_class": type(processor).__name__, **settings}))
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": processor.chat_template}))
    return folder


@cache
def smolvlm():
    return transformers.AutoProcessor.from_pretrained(folder_of(SMOLVLM))


def picture(width=300, height=200):
    return {"type": "image", "width": width, "height": height}


def said(role, *parts):
    return {
        "role": role,
        "content": [{"type": "text", "text": each} if isinstance(each, str) else each for each in parts],
    }


def with_images(chat):
    """The chat as the library takes it."""

    def real(part):
        is_picture = part["type"] == "image"
        return (
            {"type": "image", "image": Image.new("RGB", (part["width"], part["height"]), "red")} if is_picture else part
        )

    return [
        each if isinstance(each["content"], str) else each | {"content": list(map(real, each["content"]))}
        for each in chat
    ]


def processed(processor, chats, add_generation_prompt=False, **kwargs):
    return processor.apply_chat_template(
        list(map(with_images, chats)),
        tokenize=True,
        return_dict=True,
        add_generation_prompt=add_generation_prompt,
        processor_kwargs=kwargs,
    )


@cache
def seeing(family):
    """A processor that makes small pictures, and a model with random weights that suits it."""
    import torch

    processor = small(family)
    tokenizer = processor.tokenizer
    layers = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    ids = {f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("pad", "bos", "eos")}
    text = {**layers, **ids, "num_key_value_heads": 2, "vocab_size": len(tokenizer), "max_position_embeddings": 4096}
    id_of = tokenizer.convert_tokens_to_ids
    if family == "llava":
        # The processor counts no token for CLIP's class, so this one has none.
        vision = {**layers, "model_type": "siglip_vision_model", "image_size": 56, "patch_size": 14}
        more = {"image_token_index": id_of("<image>"), "vision_feature_select_strategy": "full"}
        config = transformers.LlavaConfig(vision_config=vision, text_config=text, vision_feature_layer=-1, **more)
    elif family == "gemma3":
        vision = {**layers, "image_size": 32, "patch_size": 8}
        more = {"image_token_index": id_of("<image_soft_token>"), "mm_tokens_per_image": 16}
        config = transformers.Gemma3Config(vision_config=vision, text_config=text | {"head_dim": 8}, **more)
    elif family == "qwen2_vl":
        vision = {"depth": 1, "embed_dim": 16, "hidden_size": 16, "num_heads": 2}
        text["rope_parameters"] = {"rope_type": "default", "mrope_section": [1, 1, 2], "rope_theta": 1e4}
        names = {"image": "image_pad", "video": "video_pad", "vision_start": "vision_start", "vision_end": "vision_end"}
        more = {f"{key}_token_id": id_of(f"<|{name}|>") for key, name in names.items()}
        config = transformers.Qwen2VLConfig(vision_config=vision, text_config=text, **more)
    else:
        vision = {**layers, "image_size": 64, "patch_size": 8}
        more = {"image_token_id": id_of("<image>"), "scale_factor": 2, "pad_token_id": tokenizer.pad_token_id}
        config = transformers.Idefics3Config(vision_config=vision, text_config=text, **more)
    torch.manual_seed(0)
    return processor, transformers.AutoModelForImageTextToText.from_config(config)


@cache
def small(family):
    """ "idefics3" is SmolVLM's own processor, with small tiles."""
    if family != "idefics3":
        return built(family)
    sizes = {"size": {"longest_edge": 128}, "max_image_size": {"longest_edge": 64}}
    return transformers.AutoProcessor.from_pretrained(folder_of(SMOLVLM), image_seq_len=16, **sizes)
