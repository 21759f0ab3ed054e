"""Starting the desk. Jupyter Server gives it a token, XSRF protection and a check of the host."""

import logging
import secrets
from collections.abc import Callable
from pathlib import Path

from jupyter_server.serverapp import ServerApp
from traitlets.config import Config

from labkit.errors import LabkitError
from labkit.grading.desk import answers, overview, people
from labkit.grading.desk.groups import Claims
from labkit.grading.outputs import last_entry, write_outputs
from labkit.grading.store.opening import open_to_mark
from labkit.grading.written import export_sheet, import_sheet

FIRST_PORT = 8890  # clear of JupyterLab's
HOW_TO_STOP = "Each entry is saved as you make it. Press Control-C here when you have finished."
ROUTES = [
    (r"/desk", overview.Overview),
    (r"/desk/view", overview.View),
    (r"/desk/files/([\w.-]+)", overview.Download),
    (r"/desk/question/(\w+)", answers.FirstAnswer),
    (r"/desk/answer/(\w+)/(\d{1,9})", answers.AnswerPage),
    (r"/desk/rubric/(\w+)", answers.Rubric),
    (r"/desk/similar", answers.Similar),
    (r"/desk/notebook/(\d{1,9})", answers.Notebook),
    (r"/desk/students", people.Students),
    (r"/desk/student", people.StudentPage),
    (r"/desk/feedback", people.Feedback),
    (r"/desk/submission/(\d{1,9})", people.Ownership),
]


class Desk(ServerApp):
    """A server with no kernels, terminals or access to files."""

    default_services = ("auth",)  # type: ignore[assignment]

    def load_config_file(self, *_: object, **__: object) -> None:
        """A user's Jupyter settings could open the marks to the network, or turn off the token."""


def serve(out: Path, open_browser: bool, port: int | None, say: Callable[[str], None]) -> None:
    """Run the desk until it is interrupted, and then bring the files in ``out`` up to date."""
    with open_to_mark(out) as store:
        for notice in import_sheet(store):
            say(notice)
        export_sheet(store)
        token = secrets.token_hex(24)
        settings = {
            "ip": "127.0.0.1",
            "port": port or FIRST_PORT,
            "port_retries": 0 if port else 50,
            "default_url": "/desk",
            "root_dir": str(out.resolve()),
            "open_browser": open_browser,
            "allow_root": True,
            "answer_yes": True,  # to Control-C: all is saved already
            "log_level": logging.ERROR,
        }
        config = Config({"ServerApp": settings, "IdentityProvider": {"token": token}})
        desk = Desk.instance(config=config)
        desk.initialize(argv=[], find_extensions=False)
        desk.web_app.settings.update(store=store, claims=Claims())
        desk.web_app.add_handlers(".*$", ROUTES)
        address = f"http://127.0.0.1:{desk.port}/desk?token={token}"
        for line in (f"The desk is at {address}", HOW_TO_STOP):
            desk.io_loop.add_callback(say, line)  # once it is listening
        desk.start()
        if store.setting("written", {}).get("history") != last_entry(store):
            try:
                notices = write_outputs(store)[1]
            except LabkitError as error:
                raise LabkitError(f"The marks are saved, but not the files. {error}") from None
            for notice in [f"The files in {out} are up to date.", *notices]:
                say(notice)
