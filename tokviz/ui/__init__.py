"""Streamlit widgets and the state that the pages share."""
