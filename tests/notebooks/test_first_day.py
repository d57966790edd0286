"""A learner's first day in the browser, from `course start` to green checks."""

from playwright.sync_api import expect

from grader.answers import reference_cell
from grader.experiments import run_experiment
from grader.labs import all_labs
from grader.mutants import apply_mutant


def test_the_prose_about_six_windows_is_true():
    lab = all_labs()[0]
    mutated = apply_mutant(lab, lab.headline_mutant, reference_cell(lab).rstrip("\n"))
    before, after = (
        run_experiment(lab, answers, ["baseline"], {"windows": 6})["baseline"].summary
        for answers in ({}, {1: mutated})
    )
    assert before["verified"] == 3
    assert (after["outcome"], after["claimed"], after["verified"]) == ("done", 12, 10)


def test_a_learner_types_an_answer_and_the_checks_turn_green(jupyterlab, patience):
    lab = all_labs()[0]
    notebook = jupyterlab.offered()
    for text in ("open_lab(", 'lab.watch("baseline")', "lab.replay(", "lab.check()", "lab.quiz()"):
        notebook.run(notebook.cell(text))
    checks, replay, quiz = (
        notebook.cell("lab.check()"),
        notebook.cell("lab.replay("),
        notebook.cell("lab.quiz()"),
    )
    expect(checks).to_contain_text("is still hollow", timeout=patience)

    expect(replay).to_contain_text("Step 1, window 1", timeout=patience)
    notebook.nudge(replay)
    expect(replay.locator("mark")).to_have_text(["F01 DONE"], timeout=patience)

    option = lab.quiz[0].options[0]
    expect(quiz.get_by_text(option.why)).to_be_hidden()
    quiz.get_by_label(option.text).check()
    expect(quiz.get_by_text(option.why)).to_be_visible()

    # The marker line is typed over, so only the cell's metadata says that this is the answer.
    typed = reference_cell(lab).split("\n", 1)[1].replace("marker", "word")
    notebook.type(notebook.cell("def run_windows"), typed)
    notebook.run(notebook.cell("def run_windows"))
    notebook.run(checks)
    expect(checks.locator(".nr-notice.nr-good")).to_contain_text("checks passed", timeout=patience)
    assert jupyterlab.workspace.progress(lab).passed.strip() == typed.strip()

    # After a restart the checks work without the set-up cell, on the answer that was saved.
    notebook.menu("Kernel", "Restart Kernel…")
    notebook.page.get_by_role("button", name="Confirm Kernel Restart").click()
    notebook.page.locator("#jp-main-statusbar").get_by_text("(ipykernel) | Idle").wait_for(state="hidden")
    notebook.wait_until_idle()
    notebook.run(checks)
    expect(checks).to_contain_text("has not been run in this kernel", timeout=patience)
    expect(checks.locator(".nr-notice.nr-good")).to_contain_text("checks passed")
