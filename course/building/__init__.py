"""Builds the lessons as notebooks."""

from pathlib import Path

from grader.labs import Lab

LESSONS = Path(__file__).resolve().parent.parent / "lessons"


def lesson_path(lab: Lab) -> Path:
    return LESSONS / f"{lab.slug}.md"
