"""Tiny models with random weights, built from a family's own config class."""

_SMALL = {
    32: "hidden_size d_model n_embd dim embedding_size emb_dim word_embed_proj_dim pooler_hidden_size n_embed "
    "intermediate_size ffn_dim encoder_ffn_dim decoder_ffn_dim d_ff d_inner hidden_dim moe_intermediate_size",
    2: "num_hidden_layers n_layer n_layers num_layers encoder_layers decoder_layers num_decoder_layers "
    "num_attention_heads n_head n_heads num_heads encoder_attention_heads decoder_attention_heads num_key_value_heads",
    16: "head_dim d_kv d_head",
    8: "rotary_dim",
    200: "vocab_size",
}
PAD = 1


def tiny_config(model_type, **settings):
    from transformers import AutoConfig

    usual = AutoConfig.for_model(model_type).to_dict()
    small = {key: size for size, keys in _SMALL.items() for key in keys.split() if usual.get(key) is not None}
    if usual.get("layer_types"):
        small["layer_types"] = usual["layer_types"][:2]
    ids = {key: 2 for key, value in usual.items() if key.endswith("_token_id") and value is not None}
    weights = {key: 0.3 for key in ("initializer_range", "init_std") if key in usual}
    return AutoConfig.for_model(model_type, **{**small, **ids, **weights, "pad_token_id": PAD, **settings})


def tiny_model(config, auto="AutoModel"):
    import torch
    import transformers

    torch.manual_seed(0)
    return getattr(transformers, auto).from_config(config).float().eval()


def padding_changes(model, side, filler=PAD):
    """Whether masked padding on that side changes the model's output for a text."""
    import torch

    text, padding = [5, 9, 17, 23, 2], [filler] * 3
    ids, real = (padding + text, slice(3, None)) if side == "left" else (text + padding, slice(0, 5))
    mask = torch.zeros(1, len(ids), dtype=torch.long)
    mask[0, real] = 1
    with torch.inference_mode():
        alone = model(input_ids=torch.tensor([text]), attention_mask=mask[:, real])[0]
        padded = model(input_ids=torch.tensor([ids]), attention_mask=mask)[0]
    return not torch.allclose(alone, padded[:, real] if padded.dim() == 3 else padded, atol=2e-3, rtol=1e-3)
