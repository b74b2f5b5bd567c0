"""How to make a marker stop the model, which depends on what runs it."""

from tokviz.encoding import Batch
from tokviz.findings.finding import Fix
from tokviz.snippets import literal

_REGISTER = """\
tokenizer.add_tokens([{}], special_tokens=True)
if len(tokenizer) > model.get_input_embeddings().num_embeddings:
    model.resize_token_embeddings(len(tokenizer))
"""


def make_it_stop(batch: Batch, marker: str, ids: list[int], stops: tuple[int, ...], ends_call: bool) -> Fix:
    """`ids` are the marker's."""
    checkpoint, label = batch.checkpoint, "Make it a stop"
    engine = checkpoint.facts.engine
    if engine and not (checkpoint.model and len(ids) == 1):
        if engine.specials.isdisjoint(ids):
            return Fix(label, advice="Give the server this stop.", code=f'"stop": [{literal(marker)}]')
        if engine.library != "llama.cpp" or len(ids) > 1:
            return Fix(label, advice=f"Have the server stop at id {ids[-1]}. A stop string may never match it.")
        key = "eom" if ends_call else "eot"
        return Fix(
            label,
            advice=f"Make {ids[0]} the file's {key.upper()} id. It is a control token, which llama.cpp renders as "
            "nothing, so no stop string can match it.",
            code=f"gguf-new-metadata model.gguf mended.gguf --special-token-by-id {key} {ids[0]}",
        )
    advice = "Add its id to those at which the model stops, and save the model."
    code = (
        f"model.generation_config.eos_token_id = [{''.join(f'{id}, ' for id in stops)}"
        f"tokenizer.convert_tokens_to_ids({literal(marker)})]"
    )
    if len(ids) == 1:
        return Fix(label, advice=advice, code=code)
    added = [*batch.case.to_dict().get("added_tokens", []), {"content": marker, "special": True}]
    register = {} if batch.given else {"added_tokens": added}
    return Fix(f"Register {marker}", register, (), advice, _REGISTER.format(literal(marker)) + code)
