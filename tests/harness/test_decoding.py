import pytest

from grader.documents import read_document
from nightrun.decoding import read_text, readings

TEXT = '[\n {"description": "Créer une note à côté", "check": "true"}\n]\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_unicode_is_read_in_silence(tmp_path, caplog, encoding):
    (path := tmp_path / "list.json").write_bytes(f"{TEXT}".replace("\n", "\r\n").encode(encoding))
    assert (read_text(path), caplog.messages) == (TEXT, [])


def test_a_guess_is_named_once(tmp_path, caplog):
    (path := tmp_path / "list.json").write_bytes(TEXT.encode("cp1252"))
    assert read_text(path) == read_text(path) == TEXT
    (message,) = caplog.messages
    assert str(path) in message and "cp1252" in message


@pytest.mark.parametrize(
    "text", ["", "a\n" * 200_000 + "é", "~{<:Ky2;S{#~}", '<meta charset="latin-1">é', "\1\2"], ids=len
)
def test_utf_8_is_never_taken_for_something_else(text):
    reading = next(readings(text.encode()))
    assert (reading.text, reading.assumed) == (text, "")


def test_an_answer_in_a_code_page_says_so():
    document = read_document("a.py", "# Créer une note à côté\ndef run(): pass\n".encode("cp1252"))
    assert "a.py is not UTF-8" in document.notice
