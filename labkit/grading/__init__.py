"""Grading a class: each submission runs confined, and its answers are marked outside it."""
