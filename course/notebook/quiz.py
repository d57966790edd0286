"""Renders the hints and the quiz as plain HTML, so "Run All" reveals no answers and they need no kernel."""

import uuid

from grader.labs import Lab
from grader.translation import UNTRANSLATED, Translation

from . import show


def hints(lab: Lab, translation: Translation = UNTRANSLATED) -> show.Block:
    """Return the hints, with each hint folded inside the previous hint."""
    translate = translation.translate
    inner = None
    for number, hint in reversed(list(enumerate(translation.lab(lab).hints, 1))):
        summary = translate("Hint {number} of {total}").format(number=number, total=len(lab.hints))
        inner = show.fold(summary, show.prose(hint), inner)
    return inner or show.caption(translate("This lab has no hints."))


def quiz(lab: Lab, translation: Translation = UNTRANSLATED) -> show.Block:
    """Return the quiz. Choosing any option, right or wrong, shows the explanation of that option."""
    right = translation.translate("Right. {explanation}")
    wrong = translation.translate("Not correct. {explanation}")
    questions = []
    for number, question in enumerate(translation.lab(lab).quiz, 1):
        group = uuid.uuid4().hex  # radio buttons are grouped across the page, which may show a quiz twice
        options = (
            show.html(
                '<div class="nr-option"><label><input type="radio" name="{}"><span>{}</span></label>{}</div>',
                group,
                show.prose(option.text),
                show.notice(f"✓ {right.format(explanation=option.why)}", "good")
                if option.correct
                else show.notice(f"✗ {wrong.format(explanation=option.why)}", "bad"),
            )
            for option in question.options
        )
        legend = show.prose(f"{number}. {question.question}")
        questions.append(show.html("<fieldset><legend>{}</legend>{}</fieldset>", legend, show.join(options)))
    return show.stack(*questions)
