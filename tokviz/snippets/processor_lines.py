"""The lines for chats on a checkpoint with a processor, which stands in the tokenizer's place."""

import re
from itertools import accumulate

from tokviz.case import Case
from tokviz.checkpoints import Checkpoint
from tokviz.encoding import IGNORED, Batch, Row
from tokviz.encoding.labels import label_rule
from tokviz.encoding.plan import call_arguments
from tokviz.snippets.causal_labels import answer_pattern, causal_label_lines
from tokviz.snippets.literals import call, literal
from tokviz.snippets.tokenizer_lines import from_pretrained, import_line, load_lines

_ANY_SIZE = (300, 200)


def uses_processor(batch: Batch) -> bool:
    return bool(batch.checkpoint.processor and batch.case.chats)


def processor_load_lines(case: Case, checkpoint: Checkpoint, *imports: str) -> list[str]:
    origin = checkpoint.origin
    lines = ["from PIL import Image", import_line(case, checkpoint, "AutoProcessor", *imports), ""]
    if origin.kind in ("object", "upload"):
        saving = "save your processor in" if origin.kind == "object" else "put the uploaded files in"
        lines.append(f"# First {saving} the folder that is named here.")
    lines.append(from_pretrained("processor = AutoProcessor", origin))
    if origin.follow_file or origin.add_prefix_space is not None or origin.kind == "object":
        return [*lines, *(line for line in load_lines(checkpoint) if line[0] != "#"), "processor.tokenizer = tokenizer"]
    lines[1] = lines[1].replace(", AutoTokenizer", "")
    return [*lines, "tokenizer = processor.tokenizer"]


def processor_call_lines(batch: Batch, **changes: object) -> list[str]:
    """They follow the lines that leave the rendered chats in `texts`."""
    media = [source.chat.media for source in batch.sources if source.chat]
    sizes = []
    for each in media:
        unsized = {(part.message, part.part): _ANY_SIZE for part in each.uncounted if part.kind == "picture"}
        known = {(picture.message, picture.part): picture.size for picture in each.pictures}
        sizes.append([size for _, size in sorted((unsized | known).items())])
    lines = []
    if any(each.uncounted for each in media):
        lines.append("# Some parts could not be counted, so this batch differs. Put in the real pictures.")
    if any(sizes):
        lines += [
            "# Only its size decides a picture's tokens, so blank ones stand in.",
            f"sizes = {literal(sizes)}",
            'images = [[Image.new("RGB", tuple(size)) for size in of_chat] for of_chat in sizes]',
        ]
    image_id = batch.checkpoint.image_id or 0
    is_cut = any(row.input_ids.count(image_id) < batch.sources[row.sample].ids.count(image_id) for row in batch.rows)
    if batch.refusal or is_cut or any(each.parts != each.placeholders for each in media):
        lines.append("# As it stands, this call raises.")
    arguments = call_arguments(batch.case) | changes
    named = {key: value for key, value in arguments.items() if value is not None}
    pictures = ["images=images"] if any(sizes) else []
    settings = [f"**{literal(batch.case.processor_kwargs, 4)}"] if batch.case.processor_kwargs else []
    return [*lines, call("batch = processor", "text=texts", *pictures, *settings, **named)]


def processor_label_lines(batch: Batch) -> list[str]:
    """A processor's output has no characters to go by, so the answers are looked for in what the ids spell."""
    if label_rule(batch.case, batch.checkpoint) != "answer":
        return causal_label_lines(batch)
    pattern = answer_pattern(batch.grammar) if batch.grammar else None
    if pattern and all(_labels_by(pattern, row, batch.checkpoint) == row.labels for row in batch.rows):
        return [
            "import re",
            "from itertools import accumulate",
            "",
            "# An answer runs from the end of the assistant's header through the marker that closes its turn.",
            f"answer = re.compile({literal(pattern)}, re.DOTALL)",
            "",
            "def labels_of(ids):",
            "    pieces = [tokenizer.decode([id]) for id in ids]",
            '    spans = [found.span(1) for found in answer.finditer("".join(pieces))]',
            "    return [",
            "        int(id) if any(end - len(piece) < last and end > first for first, last in spans) else -100",
            "        for id, piece, end in zip(ids, pieces, accumulate(map(len, pieces)))",
            "    ]",
            "",
            'batch["labels"] = [labels_of(ids) for ids in batch["input_ids"]]',
        ]
    learned = [[at for at, label in enumerate(row.labels or ()) if label != IGNORED] for row in batch.rows]
    return [
        "# The positions of the answers, as they stand in these very rows.",
        f"answers = {literal(learned)}",
        'batch["labels"] = [',
        "    [int(id) if at in learned else -100 for at, id in enumerate(ids)]",
        '    for ids, learned in zip(batch["input_ids"], answers)',
        "]",
    ]


def _labels_by(pattern: str, row: Row, checkpoint: Checkpoint) -> list[int]:
    with checkpoint.borrow() as tokenizer:
        piece = {id: tokenizer.decode([id]) for id in row.distinct_ids}
    pieces = [piece[id] for id in row.input_ids]
    spans = [found.span(1) for found in re.finditer(pattern, "".join(pieces), re.DOTALL)]
    return [
        id if any(end - len(piece[id]) < last and end > first for first, last in spans) else IGNORED
        for id, end in zip(row.input_ids, accumulate(map(len, pieces)), strict=True)
    ]
