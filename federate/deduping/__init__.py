"""Finding the duplicates in tables in one step, with no federation. `running.py` is the outline."""
