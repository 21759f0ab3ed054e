"""Each question's rubric: the master's items, and those that markers add."""

from dataclasses import replace

from labkit.grading.questions import Paper
from labkit.grading.results import Answer, Item
from labkit.grading.store.answers import decide, read_answers
from labkit.grading.store.database import Store


def add_item(store: Store, exercise: str, text: str, points: float, marker: str) -> int:
    store.log(marker, "rubric", exercise, f"Added: {text} ({points:+g})")
    store.query("INSERT INTO rubric VALUES (NULL, ?, ?, ?, NULL)", exercise, text, points)
    return store.value("SELECT last_insert_rowid()")


def edit_item(store: Store, exercise: str, old: Item, new: Item, marker: str) -> None:
    """Marks are sums over the rubric, so this changes the mark of everyone who has the item."""
    what = f"{old.text} ({old.points:+g}) is now: {new.text} ({new.points:+g})"
    store.log(marker, "rubric", exercise, what)
    store.query("UPDATE rubric SET text = ?, points = ? WHERE id = ?", new.text, new.points, old.id)


def delete_item(store: Store, exercise: str, item: Item, marker: str) -> None:
    for answer in _holders(store, exercise, item.id):
        if decision := answer.decision:
            rest = tuple(other for other in decision.items if other != item.id)
            decide(store, answer, replace(decision, items=rest), marker, answer.marked_on)
    store.log(marker, "rubric", exercise, f"Deleted: {item.text} ({item.points:+g})")
    store.query("DELETE FROM rubric WHERE id = ?", item.id)


def follow_master(store: Store, paper: Paper) -> list[str]:
    """Apply what the author has changed since the last run, and keep what markers have changed.

    Returns notices. An item that has left the master stays for as long as someone has it.
    """
    before, notices = store.setting("masters rubrics", {}), []
    for name, question in paper.questions.items():
        old = before.get(name, {})
        rows = store.query("SELECT given, id FROM rubric WHERE exercise = ?", name)
        ids = {given: id for given, id in rows if given}
        for text, points in question.rubric.items():
            if text not in old:
                values = (name, text, points, text)
                store.query("INSERT INTO rubric VALUES (NULL, ?, ?, ?, ?)", *values)
            elif points != old[text] and text in ids:
                store.query("UPDATE rubric SET points = ? WHERE id = ?", points, ids[text])
        for text in ids.keys() - question.rubric.keys():
            if holders := _holders(store, name, ids[text]):
                store.query("UPDATE rubric SET given = NULL WHERE id = ?", ids[text])
                notices.append(
                    f"{text!r} has left the rubric of `{name}` in the master, but {len(holders)} "
                    "answers have it. It counts until you delete it at the desk."
                )
            else:
                store.query("DELETE FROM rubric WHERE id = ?", ids[text])
    store.set("masters rubrics", before | {n: q.rubric for n, q in paper.questions.items()})
    return notices


def _holders(store: Store, exercise: str, item: int) -> list[Answer]:
    decided = read_answers(store, "exercise = ? AND decision IS NOT NULL", exercise)
    return [answer for answer in decided if answer.decision and item in answer.decision.items]
