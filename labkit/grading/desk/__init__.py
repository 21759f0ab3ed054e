"""The marking desk: a Jupyter Server application on top of the store."""
