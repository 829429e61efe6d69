"""One reader for each type of file. `opening.py` chooses among them."""
