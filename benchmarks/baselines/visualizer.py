"""Coloured tokens as `tokenizers` draws them."""

import streamlit as st
from tokenizers.tools import EncodingVisualizer
from transformers import AutoTokenizer

from benchmarks.texts import document

load = st.cache_resource(lambda: AutoTokenizer.from_pretrained("google-bert/bert-base-uncased"))
specials = st.segmented_control("add_special_tokens", ["off", "on"], default="on", key="setting-add_special_tokens")
text = f"[CLS] {document()} [SEP]" if specials == "on" else document()
st.html(EncodingVisualizer(load().backend_tokenizer, default_to_notebook=False)(text))
st.text(specials)
