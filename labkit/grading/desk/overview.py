"""The desk's first page: what is left to mark, and the files to hand back."""

import mimetypes
from urllib.parse import quote

from tornado.web import HTTPError

from labkit.grading.concerns import concerns
from labkit.grading.desk.groups import group_count
from labkit.grading.desk.handler import Handler
from labkit.grading.filling import FILLED
from labkit.grading.outputs import FEEDBACK_ZIP, last_entry, write_outputs
from labkit.grading.students import read_class

DOWNLOADS = (FILLED, FEEDBACK_ZIP, "grades.csv")


class Overview(Handler):
    def get(self) -> None:
        store, students = self.store, read_class(self.store)
        written = store.setting("written", {})
        self.show(
            "overview.html",
            students=students,
            concerns=concerns(students),
            groups={name: group_count(store, name) for name in store.paper.questions},
            similar=store.value("SELECT count(*) FROM similar"),
            changes=store.setting("changes", []),
            notices=written.get("notices", []),
            is_written=written.get("history") == last_entry(store),
            downloads=[name for name in DOWNLOADS if (store.out / name).exists()],
            folder=store.out.resolve(),
        )

    def post(self) -> None:
        write_outputs(self.store)
        self.go_to("/desk")


class Download(Handler):
    def get(self, name: str) -> None:
        """The files are written first, so that nobody uploads an old one."""
        path = self.store.out / name
        if name not in DOWNLOADS or not path.exists():
            raise HTTPError(404, "There is no such file.")
        write_outputs(self.store)
        self.set_header("Content-Type", mimetypes.guess_type(name)[0] or "text/csv")
        self.set_attachment_header(name)
        self.finish(path.read_bytes())


class View(Handler):
    """One browser's own settings."""

    def post(self) -> None:
        if names := self.text("names"):
            self.set_cookie("labkit-names", quote(names), expires_days=30, samesite="Strict")
        else:
            marker = quote(self.text("marker")[:50])
            self.set_cookie("labkit-marker", marker, expires_days=30, samesite="Strict")
        self.go_to(self.text("back"))
