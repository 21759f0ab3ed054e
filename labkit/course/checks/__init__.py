"""One file for each kind of answer. ``base.py`` has the interface; ``comparing.py`` lists them."""
