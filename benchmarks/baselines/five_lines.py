import streamlit as st
from transformers import AutoTokenizer

load = st.cache_resource(lambda: AutoTokenizer.from_pretrained("google-bert/bert-base-uncased"))
text = st.text_input("Text", st.query_params["text"], live="0ms")
st.text(load()(text)["input_ids"])
