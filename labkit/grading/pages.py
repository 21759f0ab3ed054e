"""The templates of feedback, the report and the desk, and each student's page of feedback."""

from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from labkit.course.checking import as_html
from labkit.grading import markup
from labkit.grading.results import Adjustment
from labkit.grading.sheets import points
from labkit.grading.store.answers import read_pictures
from labkit.grading.store.database import Store
from labkit.grading.students import Student


def feedback_page(store: Store, student: Student, for_team: bool = False) -> str:
    """A team's page leaves out whatever was decided about one member."""
    if for_team:
        student = replace(student, label="your team", person=None, adjustment=Adjustment())
    return render("feedback.html", student=student, pictures=partial(read_pictures, store))


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("labkit.grading"),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
    )
    templates.globals["code_colours"] = markup.CODE_COLOURS
    templates.filters.update(
        points=points,
        message=lambda text: Markup(as_html(text)),
        prose=markup.prose,
        cleaned=markup.cleaned,
        code=markup.code,
        picture=markup.picture,
        attached=markup.attached,
        clock=lambda seconds: datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M"),
    )
    return templates
