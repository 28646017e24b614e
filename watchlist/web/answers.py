"""Answers that suit both the pages' script and a browser without it."""

from flask import flash, jsonify, make_response, redirect, render_template, request
from werkzeug.wrappers import Response


def from_script() -> bool:
    """Whether the pages' script is asking."""
    return request.accept_mimetypes.best == "application/json"


def done(message: str, location: str) -> Response:
    """A form was carried out: go on to `location`, and say so there."""
    flash(message)
    return jsonify(location=location) if from_script() else redirect(location, 303)


def problem(message: str, status: int, unsure: bool = False) -> Response:
    """Something failed. `unsure` means that a change may have been made all the same."""
    if from_script():
        return make_response(jsonify(problem=message, unsure=unsure), status)
    return make_response(render_template("problem.html", message=message), status)
