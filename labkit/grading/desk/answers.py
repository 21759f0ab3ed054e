"""The pages on which answers are read and marked."""

from dataclasses import replace

from tornado.web import HTTPError

from labkit.errors import LabkitError
from labkit.grading.desk import groups
from labkit.grading.desk.groups import Group
from labkit.grading.desk.handler import ConflictError, Handler
from labkit.grading.results import Answer, Decision
from labkit.grading.store import rubrics
from labkit.grading.store.answers import (
    OWN_ROW,
    decide,
    read_answers,
    read_pictures,
    read_rubric,
    used_comments,
)
from labkit.grading.store.uploads import stored_files
from labkit.grading.submissions import read_notebook

MOST_PAIRS = 200


def address(exercise: str, submission: int) -> str:
    return f"/desk/answer/{exercise}/{submission}"


class QueueHandler(Handler):
    def next_pending(
        self, exercise: str, after: int = 0, skip: list[int] | None = None
    ) -> int | None:
        taken = self.settings["claims"].of_others(self.current_user.username, exercise)
        return groups.next_pending(self.store, exercise, after, taken, skip or [])


class FirstAnswer(QueueHandler):
    def get(self, exercise: str) -> None:
        self.question(exercise)
        first = (
            self.next_pending(exercise)
            or groups.next_pending(self.store, exercise, 0, set(), [])  # even if it is claimed
            or groups.at_position(self.store, exercise, 1)
        )
        self.go_to(address(exercise, first) if first else "/desk")


class AnswerPage(QueueHandler):
    def get(self, exercise: str, submission: str) -> None:
        store, group = self.store, self._group(exercise, submission)
        self.settings["claims"].make(self.current_user.username, exercise, group.position)
        id, position = group.answer.submission, group.position or 0
        pairs = "SELECT * FROM similar WHERE exercise = ?1 AND ?2 IN (first, second)"
        self.show(
            "answer.html",
            group=group,
            submission=self.submission(id),
            expected=store.setting("expected", {}).get(exercise),
            pictures=read_pictures(store, id, exercise),
            comments=used_comments(store, exercise),
            nearby=groups.nearby(store, exercise, position),
            count=groups.group_count(store, exercise),
            similar=store.query(pairs, exercise, id),
            name_of=self.shown_name,
            lists_all=bool(self.get_query_argument("all", "")),
        )

    def post(self, exercise: str, submission: str) -> None:
        """``action`` is the button that was pressed. A field is sent only if it was edited."""
        action = self.text("action")
        with self.store.transaction():
            group = self._group(exercise, submission)
            is_edited = {"comment", "points"} & self.request.body_arguments.keys()
            if is_edited or action not in ("next", "forward", "back", "save"):
                self._record(group, action)
        self.go_to(self._destination(group, action))

    def _group(self, exercise: str, submission: str) -> Group:
        only = bool(self.get_query_argument("only", ""))
        if group := groups.read_group(self.store, exercise, int(submission), only):
            return group
        raise HTTPError(404, "There is no such answer.")

    def _record(self, group: Group, action: str) -> None:
        answer = group.answer
        if self.text("version") != group.version:
            who = "labkit grade" if answer.has_changed else answer.marker or "labkit grade"
            raise ConflictError(
                f"Not saved: {who} changed this answer or its mark while you had it open. "
                "It is shown as it is now. Mark it again if you disagree."
            )
        decision = self._decision(answer, action)
        decision = replace(decision, shared=not group.is_single)
        members = set(group.members)
        values: tuple[object, ...] = (answer.question.name, group.position)
        where = "exercise = ? AND position = ?"
        if group.is_single:
            where, values = OWN_ROW, (answer.submission, answer.question.name)
        for member in read_answers(self.store, where, *values):
            if member.submission in members:
                decide(self.store, member, decision, self.marker)

    def _decision(self, answer: Answer, action: str) -> Decision:
        name, most = answer.question.name, answer.question.points
        decision = answer.decision or Decision()
        if "comment" in self.request.body_arguments:
            decision = replace(decision, comment=self.text("comment"))
        if self.text("points"):  # the total; the rubric's items go on counting towards it
            from_items = sum(item.points for item in answer.items)
            decision = replace(decision, points=self.number("points", 0, most) - from_items)
        elif "points" in self.request.body_arguments:
            decision = replace(decision, points=None)

        match action.split():
            case ["full"]:
                given = [item for item in answer.rubric if item.is_given]
                if abs(sum(item.points for item in given) - most) < 1e-9:
                    return replace(decision, points=None, items=tuple(item.id for item in given))
                return replace(decision, points=most, items=())
            case ["half"]:
                return replace(decision, points=most / 2, items=())
            case ["zero"]:
                return replace(decision, points=0.0, items=())
            case ["clear"]:
                return Decision()
            case ["item", id]:
                if id not in (str(item.id) for item in answer.rubric):
                    raise ConflictError("Not saved: that item has been deleted from the rubric.")
                return replace(decision, items=tuple(sorted({*decision.items} ^ {int(id)})))
            case ["add"]:
                if not (text := self.text("item_text")):
                    raise LabkitError("Give the new item a text.")
                worth = self.number("item_points", -most, most)
                new = rubrics.add_item(self.store, name, text, worth, self.marker)
                return replace(decision, items=(*decision.items, new))
        return decision

    def _destination(self, group: Group, action: str) -> str:
        question, position = group.answer.question, group.position or 0
        name = question.name
        if action == "next" and (following := self.next_pending(name, position, group.members)):
            return address(name, following)
        if action in ("forward", "back") or (action == "next" and not question.by_hand):
            step = -1 if action == "back" else 1
            if neighbour := groups.at_position(self.store, name, position + step):
                return address(name, neighbour)
        if action != "next":
            return self.request.uri or "/desk"
        for other in self.store.paper.questions:
            if other != name and (first := self.next_pending(other)):
                return address(other, first)
        return "/desk"


class Rubric(Handler):
    def post(self, exercise: str) -> None:
        most = self.question(exercise).points
        with self.store.transaction():
            items = {str(item.id): item for item in read_rubric(self.store, exercise)}
            if not (old := items.get(self.text("item"))):
                raise ConflictError("Not saved: that item has been deleted from the rubric.")
            if self.text("action") == "delete":
                rubrics.delete_item(self.store, exercise, old, self.marker)
            else:
                worth = self.number("worth", -most, most)
                new = replace(old, text=self.text("text") or old.text, points=worth)
                rubrics.edit_item(self.store, exercise, old, new, self.marker)
        self.go_to(self.text("back"))


class Similar(Handler):
    def get(self) -> None:
        def side(submission: int, exercise: str) -> Answer:
            return read_answers(self.store, OWN_ROW, submission, exercise)[0]

        one = self.get_query_argument("pair", None)
        rows = self.store.query("SELECT * FROM similar WHERE id = coalesce(?, id)", one)
        pairs = [
            (side(row["first"], row["exercise"]), side(row["second"], row["exercise"]))
            for row in rows[:MOST_PAIRS]
        ]
        self.show("similar.html", pairs=pairs, count=len(rows), name_of=self.shown_name)


class Notebook(Handler):
    def get(self, id: str) -> None:
        submission = self.submission(id)
        files = {str(id): file for file, id in stored_files(self.store, submission.id).items()}
        if not (file := files.get(self.get_query_argument("file", str(submission.file)))):
            raise HTTPError(
                404, "This notebook is not stored. Include it in a run of labkit grade."
            )
        cells = read_notebook(file).cells
        self.show("notebook.html", name=self.shown_name(submission.id), file=file, cells=cells)
