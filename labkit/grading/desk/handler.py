"""What every page of the desk shares: the login, the security policy, and reading a form."""

import getpass
import secrets
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from jupyter_server.base.handlers import JupyterHandler
from tornado.web import HTTPError

from labkit.errors import LabkitError
from labkit.grading.desk.groups import pending_counts
from labkit.grading.pages import render
from labkit.grading.questions import Question
from labkit.grading.results import Submission
from labkit.grading.sheets import to_number
from labkit.grading.store.database import Store
from labkit.grading.store.uploads import read_submissions

MOST_CHARACTERS = 5000  # in one field


class ConflictError(LabkitError):
    """What a marker was looking at has been changed by someone else."""


class Handler(JupyterHandler):
    @property
    def store(self) -> Store:
        return self.settings["store"]

    @cached_property
    def nonce(self) -> str:
        return secrets.token_hex(16)

    @property
    def content_security_policy(self) -> str:
        """Only the desk's own script can run, and nothing can be fetched from elsewhere."""
        return (
            f"default-src 'none'; script-src 'nonce-{self.nonce}'; style-src 'unsafe-inline'; "
            "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
            "frame-ancestors 'none'"
        )

    @property
    def marker(self) -> str:
        return unquote(self.get_cookie("labkit-marker") or "") or getpass.getuser()

    @property
    def hides_names(self) -> bool:
        return self.get_cookie("labkit-names") == "hidden"

    async def prepare(self) -> None:  # type: ignore[override]
        """No handler can forget the login."""
        await super().prepare()
        if not self.current_user:
            raise HTTPError(403, "Open the address that labkit mark printed, with its token.")
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "same-origin")

    def show(self, template: str, **values: Any) -> None:
        page = render(
            f"desk/{template}",
            paper=self.store.paper,
            pending=pending_counts(self.store),
            marker=self.marker,
            hides_names=self.hides_names,
            here=self.request.uri,
            nonce=self.nonce,
            xsrf=self.xsrf_token.decode(),
            **values,
        )
        self.finish(page.encode(errors="replace"))

    def go_to(self, address: str) -> None:
        self.redirect(address if address.startswith("/desk") else "/desk", status=303)

    def text(self, name: str) -> str:
        value = self.get_body_argument(name, "").replace("\r\n", "\n")
        if len(value) > MOST_CHARACTERS:
            raise LabkitError(f"That is over {MOST_CHARACTERS:,} characters. Shorten it.")
        return value

    def number(self, name: str, least: float, most: float) -> float:
        typed = self.text(name)
        value = to_number(typed.removesuffix("%").replace("−", "-") or "0")
        if value is None or not least <= value <= most:
            raise LabkitError(f"{typed!r} is not a number from {least:g} to {most:g}.")
        return value

    def question(self, name: str) -> Question:
        if question := self.store.paper.questions.get(name):
            return question
        raise HTTPError(404, "The lab has no such exercise.")

    def submission(self, id: int | str) -> Submission:
        if found := read_submissions(self.store, int(id)):
            return found[0]
        raise HTTPError(404, "There is no such submission.")

    def shown_name(self, submission: int) -> str:
        if self.hides_names:
            return f"Student {submission}"
        return self.store.value("SELECT name FROM submissions WHERE id = ?", submission)

    def log_exception(self, kind: Any, error: Any, traceback: Any) -> None:
        if not isinstance(error, LabkitError):
            super().log_exception(kind, error, traceback)

    def write_error(self, status_code: int, **details: Any) -> None:
        """A sentence, which the desk's script shows above the page."""
        error = details.get("exc_info", (None, None))[1]
        message = getattr(error, "log_message", None) or "That failed. See the desk's terminal."
        if isinstance(error, LabkitError):
            self.set_status(409 if isinstance(error, ConflictError) else 400)
            message = str(error)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(message)
