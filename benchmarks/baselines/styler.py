"""A coloured attention_mask as pandas draws it."""

import pandas as pd
import streamlit as st
from transformers import AutoTokenizer

from benchmarks.texts import FULL_WIDTH, batch

load = st.cache_resource(lambda: AutoTokenizer.from_pretrained("google-bert/bert-base-uncased"))
side = st.segmented_control("padding_side", ["left", "right"], default="right", key="setting-padding_side")
mask = pd.DataFrame(load()(batch(64), padding_side=side, **FULL_WIDTH)["attention_mask"])
st.dataframe(mask.style.map(lambda bit: f"background-color: {'royalblue' if bit else 'gainsboro'}"))
st.text(side)
