"""The one record of a class: a SQLite file under ``--out``, from which all else is derived."""
