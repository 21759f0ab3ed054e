"""Searches among ordinary, unpenalised models.

Start at ``stepwise`` or ``single_terms``, which score each step in ``moves``; or at ``subsets``,
whose search is in ``branching``, with its ``bounds`` and ``leaderboard``. ``scope`` says which
models are allowed, and ``candidates`` fits the linear models and GLMs among them.
"""
