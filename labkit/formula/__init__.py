"""From the text of a formula to its terms, and from those to R's columns."""
