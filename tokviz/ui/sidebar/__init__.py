"""The Streamlit widgets beside the page."""
