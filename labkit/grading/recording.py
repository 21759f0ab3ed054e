"""Putting a run's findings into the store, beside the markers' decisions, which all stay."""

from labkit.course.master import Lab
from labkit.errors import listing
from labkit.grading.findings import Findings
from labkit.grading.questions import Paper
from labkit.grading.results import Response, digest
from labkit.grading.similarity import record_similar
from labkit.grading.store.answers import inherit, read_answers, set_response
from labkit.grading.store.database import Store
from labkit.grading.store.rubrics import follow_master
from labkit.grading.store.uploads import read_submissions, set_result
from labkit.grading.students import rearrange


def record(store: Store, lab: Lab, paper: Paper, findings: dict[int, Findings]) -> list[str]:
    """Returns notices."""
    notices = _detached_marks(store, paper)
    store.set("paper", paper)
    notices += follow_master(store, paper)
    old = {(a.submission, a.question.name): a.response for a in read_answers(store)}
    newcomers = set()
    for submission, found in findings.items():
        set_result(store, submission, found.result, found.file)
        for name, response in found.responses.items():
            set_response(store, submission, name, response, found.pictures[name])
            before = old.get((submission, name), Response(""))
            if (before.group, before.fingerprint) != (response.group, response.fingerprint):
                newcomers.add((submission, name))

    unstored = [s for s in read_submissions(store) if s.id not in findings and not s.result.reason]
    for submission in (s.id for s in unstored):
        for name in (name for name in paper.questions if (submission, name) not in old):
            unknown = digest(submission)[:8]
            response = Response("unmarked", group=unknown, fingerprint=unknown)
            set_response(store, submission, name, response, {})
    if unstored:
        notices.append(
            f"The marks of {listing(s.name for s in unstored)} come from an earlier labkit, which "
            "kept no notebooks. Include theirs in a run to regrade them, or to see it at the desk."
        )
    inherit(store, newcomers)
    rearrange(store)
    record_similar(store, lab)
    return notices


def _detached_marks(store: Store, paper: Paper) -> list[str]:
    """Notices about the marks that people gave to an exercise that has gone or changed in worth."""
    notices = []
    for name, old in store.paper.questions.items():
        new = paper.questions.get(name)
        statement = "SELECT count(*) FROM answers WHERE exercise = ? AND decision IS NOT NULL"
        if (new and new.points == old.points) or not (count := store.value(statement, name)):
            continue
        if new:
            notices.append(
                f"`{name}` is now out of {new.points:g}, and was out of {old.points:g}. "
                f"The {count} marks that people gave have not been scaled."
            )
        else:
            notices.append(
                f"`{name}` is no longer in the lab. The {count} marks that people gave are kept, "
                "and count again if it comes back under that name."
            )
    return notices
