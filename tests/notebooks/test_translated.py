"""The notebooks in another language, and a change of language in real JupyterLab."""

import json
import re
import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect

from course.building import build, lesson_path
from course.building.shown_code import with_translated_code
from course.definitions import source_of
from course.notebook.answer_store import TemporaryStore
from course.translating.files import problems
from course.translating.sources import english_sources
from grader.answers import reference_cell
from grader.labs import every_lab, find_lab
from grader.translation import Translation, load_translation, source_hash, split_markdown, translations_folder
from nightrun.core.types import HarnessError

CHINESE = load_translation("zh")
FIRST = find_lab(1)


def has_chinese(text):
    return bool(re.search(r"[\u4e00-\u9fff]", text))


@pytest.mark.parametrize("each", every_lab(), ids=lambda lab: lab.name)
@pytest.mark.exhaustive_except("day-01-two-windows")
def test_it_has_the_same_code_and_ids_and_adds_only_the_contract(each):
    for builder in (build.student_notebook, build.solved_notebook, build.source_notebook):
        english, chinese = builder(each), builder(each, translation=CHINESE)
        nbformat.validate(chinese)
        assert chinese.metadata.nightrun.language == "zh"
        contract = chinese.cells.pop([cell.id for cell in chinese.cells].index("answer") - 1)
        assert (contract.id, contract.cell_type) == ("contract", "markdown") and has_chinese(contract.source)
        for original, cell in zip(english.cells, chinese.cells, strict=True):
            if cell.cell_type == "code":
                assert cell == original
            else:
                assert cell.id == original.id and has_chinese(cell.source)


def test_the_translation_of_shown_code_is_dropped_and_reported_when_that_code_changes(monkeypatch):
    guard, folder = find_lab("guard"), translations_folder() / "zh"
    assert "所有符号链接" in build.student_notebook_text(guard, CHINESE)
    assert "shows:" not in build.student_notebook_text(guard)

    def changed(source, filename, names):
        return source_of(source.replace("class Place:", "class Place:  # changed"), filename, names)

    monkeypatch.setattr("course.building.shown_code.source_of", changed)
    assert "所有符号链接" not in build.student_notebook_text(guard, CHINESE)
    assert list(problems(folder, english_sources())) == [
        'translations/zh/challenges/guard.md, "shown code 1": its English has changed.'
    ]


@pytest.mark.parametrize("named", ["plaice.py Place", "place.py Plaice"])
def test_a_marker_that_names_no_code_is_refused(named):
    with pytest.raises(HarnessError, match=f"Correct `<!-- shows: {named} -->`"):
        with_translated_code(find_lab("guard"), f"<!-- shows: {named} -->\n", CHINESE)


def test_a_translation_that_adds_a_cell_is_refused():
    section = next(text for text, is_prose in split_markdown(lesson_path(FIRST).read_text()) if is_prose)
    translation = Translation("xx", {source_hash(section): "# One\n\n## Two\n\n## Three"})
    with pytest.raises(HarnessError, match="course translate xx"):
        build.student_notebook(FIRST, translation)


@pytest.mark.parametrize(
    ("file", "session", "recorded", "language"),
    [
        ("day-01-two-windows.ipynb", "", "zh", "zh"),
        ("renamed.ipynb", "downloads/renamed.ipynb", "zh", "zh"),
        ("renamed.ipynb", "", "zh", "en"),
        ("day-01-two-windows.ipynb", "", "xx", "en"),
    ],
)
def test_outside_a_workspace_the_kernel_uses_the_notebooks_language(
    file, session, recorded, language, tmp_path, monkeypatch
):
    (tmp_path / file).write_text(json.dumps({"cells": [], "metadata": {"nightrun": {"language": recorded}}}))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JPY_SESSION_NAME", session)
    assert TemporaryStore(FIRST, tmp_path / "lab").translation().language == language


def type_markdown(notebook, text, typed, *, replace):
    cell = notebook.page.locator(".jp-MarkdownCell", has_text=text)
    cell.locator(".jp-RenderedMarkdown").dblclick()
    cell.locator(".cm-content").click()
    notebook.page.keyboard.press("Control+a" if replace else "Control+End")
    notebook.page.keyboard.insert_text(typed)
    notebook.page.keyboard.press("Control+Enter")


def solve_the_mystery(notebook, patience):
    notebook.run_to_end(notebook.cell("lab.mystery()"))
    frame = notebook.page.frame_locator("iframe.nr-mystery")
    frame.get_by_role("button", name="阅读日志").click(timeout=patience)
    expect(frame.get_by_label("Search the log")).to_be_visible()
    expect(frame.locator("html")).to_have_attribute("lang", "zh")
    frame.get_by_role("button", name="你的答案").click()
    step, cause, repair = frame.locator("html").evaluate("() => [data.step, data.cause, data.repair]")
    frame.get_by_label("这一夜最先在哪一步出错").select_option(label=f"第 {step} 步")
    frame.locator("[name=cause]").nth(cause).check()
    frame.locator("[name=repair]").nth(repair).check()
    frame.get_by_role("button", name="看看这样修复后的一夜").click()
    expect(frame.locator("#verdict")).to_contain_text("问题已解决")
    frame.get_by_role("button", name="查看解析").click()
    expect(frame.locator("#marks li")).to_contain_text(["答对了"] * 3)
    assert all(map(has_chinese, frame.locator(".option, #explanation p").all_inner_texts()))


@pytest.mark.exhaustive
def test_day_one_is_done_in_chinese_and_nothing_is_lost_in_either_language(start_jupyterlab, patience):
    answer = reference_cell(FIRST).rstrip().replace("marker", "word")
    typed = [answer, "模型没有记忆。", "写在问题里。", "mine = '我的单元格'", "later = 1"]

    def saved():
        cells = json.loads(workspace.notebook(FIRST).read_bytes())["cells"]
        return "\n".join("".join(cell["source"]) for cell in cells)

    def wait_for_the_save():
        """Ask the page, because the file is empty for a moment while JupyterLab writes it."""
        jupyterlab.wait_until(lambda: not page.evaluate("jupyterapp.shell.currentWidget.model.dirty"))

    def change_language(code):
        command = [sys.executable, "-m", "course", "init", workspace.root, "--lang", code]
        subprocess.run(command, check=True, capture_output=True)

    with start_jupyterlab(autosave=True, options=["--lang", "zh"]) as jupyterlab:
        notebook, page, workspace = jupyterlab.offered(), jupyterlab.page, jupyterlab.workspace
        expect(page.locator(".jp-Notebook h1")).to_contain_text("第 1 天")
        expect(page.locator(".jp-RenderedMarkdown", has_text="**")).to_have_count(0)
        notebook.type(notebook.cell("def run_windows"), answer)
        for text in ("open_lab(", "def run_windows", "lab.hints()", "lab.check()", "lab.quiz()"):
            notebook.run_to_end(notebook.cell(text))
        expect(notebook.cell("lab.check()")).to_contain_text("checks passed")
        expect(notebook.cell("lab.hints()")).to_contain_text("提示 1（共 3 条）")
        quiz = notebook.cell("lab.quiz()")
        quiz.get_by_label(next(o.text for o in CHINESE.lab(FIRST).quiz[0].options if o.correct)).check()
        expect(quiz.get_by_text("答对了").first).to_be_visible()
        solve_the_mystery(notebook, patience)
        type_markdown(notebook, "双击这里", typed[1], replace=True)
        type_markdown(notebook, "解释原因", f"\n\n{typed[2]}", replace=False)
        notebook.new_cell(typed[3])
        wait_for_the_save()

        # The notebook is open during the change, and is reloaded. Its kernel follows the new language.
        change_language("en")
        page.evaluate("jupyterapp.shell.currentWidget.context.revert()")
        expect(page.locator(".jp-Notebook h1")).to_contain_text("Day 1")
        notebook.run_to_end(notebook.cell("lab.quiz()"))
        expect(notebook.cell("lab.quiz()")).to_contain_text(FIRST.quiz[0].options[0].text)
        notebook.command("docmanager:save")
        assert workspace.update() == []

        # This time the learner keeps typing in the English page, and overwrites the Chinese file.
        change_language("zh")
        add_cell = "jupyterapp.shell.currentWidget.model.sharedModel.addCell({cell_type: 'code', source})"
        page.evaluate(f"source => void {add_cell}", typed[4])  # in one edit, as a dialog follows at once
        page.get_by_role("button", name="Overwrite").click()
        wait_for_the_save()
        assert typed[4] in saved() and "Explain why" in saved()

    with start_jupyterlab(autosave=True) as jupyterlab:
        expect(jupyterlab.page.locator(".jp-Notebook h1")).to_contain_text("第 1 天", timeout=patience)
    assert [saved().count(text) for text in [*typed, "解释原因", "Explain why"]] == [1] * 6 + [0]
    assert workspace.progress(FIRST).passed == answer
    assert [version.text for version in workspace.work(FIRST).explanation.versions] == [typed[1]]
