"""Hints and the quiz. Both are plain HTML, so "Run All" gives nothing away and a restart loses nothing."""

import uuid

from grader.labs import Lab

from . import show


def hints(lab: Lab) -> show.Block:
    """Each hint folded inside the one before it."""
    inner = None
    for number, hint in reversed(list(enumerate(lab.hints, 1))):
        inner = show.fold(f"Hint {number} of {len(lab.hints)}", show.prose(hint), inner)
    return inner or show.caption("This lab has no hints.")


def quiz(lab: Lab) -> show.Block:
    """Choosing an option, right or wrong, uncovers its explanation."""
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
                else show.notice(f"✗ Not this one. {option.why}", "bad"),
            )
            for option in question.options
        )
        legend = show.prose(f"{number}. {question.question}")
        questions.append(show.html("<fieldset><legend>{}</legend>{}</fieldset>", legend, show.join(options)))
    return show.stack(*questions)
