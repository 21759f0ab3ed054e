"""Searches for products of predictors, which enter only along with their parents.

``hierarchy`` and ``ramp`` each take a formula, and walk their path on plain arrays in
``hierarchy_path`` (with ``bundles``) and ``ramp_path``. They share ``main_effects`` and
``products``.
"""
