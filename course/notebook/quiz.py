"""Renders the hints and the quiz as plain HTML, so "Run All" reveals no answers and they need no kernel."""

import uuid

from grader.labs import Lab

from . import show


def hints(lab: Lab) -> show.Block:
    """Return the hints, with each hint folded inside the previous hint."""
    inner = None
    for number, hint in reversed(list(enumerate(lab.hints, 1))):
        inner = show.fold(f"Hint {number} of {len(lab.hints)}", show.prose(hint), inner)
    return inner or show.caption("This lab has no hints.")


def quiz(lab: Lab) -> show.Block:
    """Return the quiz. Choosing any option, right or wrong, shows the explanation of that option."""
    questions = []
    for number, question in enumerate(lab.quiz, 1):
        group = uuid.uuid4().hex  # radio buttons are grouped across the page, which may show a quiz twice
        options = (
            show.html(
                '<div class="nr-option"><label><input type="radio" name="{}"><span>{}</span></label>{}</div>',
                group,
                show.prose(option.text),
                show.notice(f"✓ Right. {option.why}", "good")
                if option.correct
                else show.notice(f"✗ Not correct. {option.why}", "bad"),
            )
            for option in question.options
        )
        legend = show.prose(f"{number}. {question.question}")
        questions.append(show.html("<fieldset><legend>{}</legend>{}</fieldset>", legend, show.join(options)))
    return show.stack(*questions)
