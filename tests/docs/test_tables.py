import pytest

from course import verify
from course.doc_tables import pages_with_tables
from nightrun.core.types import HarnessError
from nightrun.real.config import Config


def page_with(tmp_path, text):
    (tmp_path / "docs").mkdir(exist_ok=True)
    page = tmp_path / "docs" / "page.md"
    page.write_text(f"# A page\n\n{text}\n\nThe end.\n")
    return page


def table(subject, old=""):
    return f"<!-- generated: {subject} -->\n{old}<!-- end generated -->"


def test_an_outdated_table_is_reported_and_replaced_and_the_prose_stays(tmp_path):
    outdated = table("course site build", "| `--gone` |\n")
    page = page_with(tmp_path, f"{outdated}\n\nBetween.\n\n{table('nightrun')}")
    (problem,) = verify.outdated_tables(tmp_path)
    assert "docs/page.md" in problem

    text = pages_with_tables(page.parent)[page]
    assert "--gone" not in text and "\n\nBetween.\n\n" in text and text.endswith("\n\nThe end.\n")
    assert "course site build [OPTIONS]" in text and "| `nightrun merge` | " in text
    assert "Default: `build/site`." in next(line for line in text.splitlines() if "`--out DIR`" in line)
    page.write_text(text)
    assert list(verify.outdated_tables(tmp_path)) == []


def test_every_setting_has_a_row_with_its_default_and_a_description(tmp_path):
    page = page_with(tmp_path, table("settings"))
    lines = pages_with_tables(page.parent)[page].splitlines()
    rows = {line.split("`")[1]: line for line in lines if line.startswith("| `")}
    assert list(rows) == list(Config.model_fields)
    assert "| `20` |" in rows["max_usd"] and "`--max-usd`" in rows["max_usd"]
    assert [name for name, field in Config.model_fields.items() if not field.description] == []


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (table("course chek"), "course chek"),
        (f"<!-- generated: course -->\nProse.\n{table('nightrun')}", "no end"),
    ],
)
def test_a_wrong_marker_is_an_error_and_no_prose_is_replaced(tmp_path, text, named):
    with pytest.raises(HarnessError, match=named):
        pages_with_tables(page_with(tmp_path, text).parent)
