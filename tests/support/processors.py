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
