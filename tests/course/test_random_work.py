"""A learner does random things to one exercise, and some are killed half way. No text is ever lost."""

import json
import random
from types import SimpleNamespace

import pytest

from course.notebook.companion import Companion
from course.store.answers import collect_work, stored_work
from course.store.cells import Notebook
from course.store.history import LabWork, Origin, same_text
from course.store.progress import load_progress
from course.store.work_file import read_work_file, work_file_bytes
from course.workspace import Workspace
from grader.answers import starter_cell

STEPS = 60


class Learner:
    def __init__(self, workspace, lab, chance, checked, killed_during):
        self.killed_during = killed_during
        self.workspace, self.lab, self.chance, self.checked = workspace, lab, chance, checked
        self.companion = Companion(lab)
        self.screen = starter_cell(lab)  # the answer cell, as the page shows it
        self.typed = []
        self.owed = set()  # every text that was run, saved with Ctrl+S, imported, or on disk during a command
        self.on_disk = {}  # what an autosave or another editor has written since the last command
        self.stored = []

    def some_text(self):
        """A text that was seen before, the starter, or a new one: right, wrong, misspelt or not Python."""
        if self.typed and self.chance.random() < 0.4:
            return self.chance.choice([*self.typed, starter_cell(self.lab)])
        shapes = [
            "def run_windows(): right({})",
            "def run_windows(): é({})\n",
            "def run_windws(): {}",
            "def ({}",
        ]
        self.typed.append(self.chance.choice(shapes).format(len(self.typed)))
        return self.typed[-1]

    def cell_on_disk(self):
        return Notebook.parse(self.workspace.notebook(self.lab).read_bytes()).text_of("answer")

    def command(self, action):
        """Do something through the course. One time in four, kill it just before it changes a file."""
        if self.chance.random() < 0.25:
            is_done = not self.killed_during(action, self.chance.randint(1, 3))
            self.companion = Companion(self.lab)
        else:
            is_done = True
            action()
        if is_done:
            self.owed |= set(self.on_disk.values())
        return is_done

    def edit(self):
        self.screen = self.some_text()

    def autosave(self):
        path = self.workspace.notebook(self.lab)
        path.write_bytes(Notebook.parse(path.read_bytes()).with_texts({"answer": self.screen}).to_bytes())
        self.on_disk["notebook"] = self.screen

    def save(self):
        self.autosave()
        self.command(lambda: self.workspace.work(self.lab))  # as course/jupyter/saving.py does

    def edit_outside(self):
        self.on_disk["file"] = self.some_text()
        self.workspace.answer_file(self.lab).write_text(self.on_disk["file"])

    def delete_the_file(self):
        self.workspace.answer_file(self.lab).unlink(missing_ok=True)
        self.on_disk.pop("file", None)

    def run(self):
        cell = SimpleNamespace(raw_cell=self.screen, cell_id="answer")
        if self.command(lambda: self.companion.hooks.before(cell)):
            self.owed.add(self.screen)
            self.checked.clear()
            self.companion.check()
            assert self.checked == [self.screen]
            if "right" in self.screen:
                assert same_text(self.workspace.progress(self.lab).passed, self.screen)

    def edit_and_run(self):
        self.edit()
        self.run()

    def restart_the_kernel(self):
        self.companion = Companion(self.lab)
        self.command(self.companion.store.history)

    def restart_the_course(self):
        saved = self.cell_on_disk()
        self.command(self.workspace.update)
        self.companion, self.screen = Companion(self.lab), self.cell_on_disk()
        assert self.screen == saved or same_text(saved, starter_cell(self.lab))

    def restore(self):
        if self.stored:
            number = self.chance.randint(1, len(self.stored))
            if self.command(lambda: self.workspace.restore(self.lab, number)):
                assert self.workspace.answer(self.lab) == self.stored[number - 1]

    def reset(self):
        self.command(lambda: self.workspace.reset(self.lab))

    def import_work(self):
        """From a browser that may have had the workspace's history before."""
        theirs = LabWork()
        for text in [
            *(self.stored if self.chance.random() < 0.5 else []),
            self.some_text(),
            self.some_text(),
        ]:
            if text != starter_cell(self.lab):
                theirs.answer.current = theirs.answer.add(text, Origin.SAVED)
        file = self.workspace.root / "work.json"
        file.write_bytes(work_file_bytes({self.lab.slug: theirs}))
        if self.command(lambda: self.workspace.merge(self.lab.slug, read_work_file(file)[self.lab.slug])):
            self.owed |= {version.text for version in theirs.answer.versions}

    def require_nothing_lost(self):
        """It only reads, so that it does not save a text which the course has missed."""
        root, starter = self.workspace.root, starter_cell(self.lab)
        day = load_progress(root)[self.lab.slug]
        history = stored_work(root, self.lab, day).answer
        stored = [version.text for version in history.versions]
        assert stored[: len(self.stored)] == self.stored, "a version has changed its number"
        self.stored = stored
        self.owed = {text for text in self.owed if not same_text(text, starter)}
        assert all(map(history.number_of, self.owed))
        reachable = collect_work(root, self.lab, day).answer
        assert all(reachable.number_of(text) or same_text(text, starter) for text in self.on_disk.values())


ACTIONS = [
    *[Learner.edit, Learner.edit_and_run, Learner.run, Learner.autosave, Learner.edit_outside] * 2,
    *[Learner.save, Learner.restart_the_kernel, Learner.restart_the_course, Learner.import_work],
    *[Learner.restore, Learner.reset, Learner.delete_the_file],
]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.exhaustive_except("0")
def test_every_text_can_be_restored_and_the_checks_judge_what_was_run(
    seed, tmp_path, monkeypatch, lab, passed, failed, killed_during
):
    checked = []

    def check(_lab, source, _seed):
        checked.append(source)
        return passed if "right" in source else failed

    monkeypatch.setattr("course.notebook.experiments.check", check)
    for name in ("every_lab", "all_labs"):
        monkeypatch.setattr(f"course.workspace.{name}", lambda: [lab])
    workspace = Workspace.create(tmp_path)
    monkeypatch.chdir(tmp_path)
    learner = Learner(workspace, lab, random.Random(seed), checked, killed_during)

    for _ in range(STEPS):
        action = learner.chance.choice(ACTIONS)
        print(action.__name__, json.dumps(learner.screen[:40]))  # pytest shows these if the test fails
        action(learner)
        learner.require_nothing_lost()

    assert len(learner.owed) > 3
    for text in sorted(learner.owed):
        workspace.restore(lab, workspace.work(lab).answer.number_of(text))
        assert same_text(workspace.answer(lab), text) and same_text(learner.cell_on_disk(), text)
