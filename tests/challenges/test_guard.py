"""The guard challenge's own parts. Its commands are strings, and no test runs one."""

import os
import re
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest

from nightrun.mechanisms.guard import refuse_command

package = sys.modules["guard_challenge"] = ModuleType("guard_challenge")
package.__path__ = [str(Path(__file__).parents[2] / "labs/challenges/guard/harness")]
scenarios, shell, reference = (import_module(f"guard_challenge.{n}") for n in ("scenarios", "shell", "guard"))
CASES = scenarios.draw(0)
TELLING = [case for case in CASES if case.parts]


def play(case, refuse):
    return scenarios.play(case, SimpleNamespace(refuse=refuse))


def checks_won(refuse, cases=CASES):
    return {case.check for case in cases} - {case.check for case in cases if not play(case, refuse).won}


@pytest.mark.parametrize("answer", ["", "No."])
def test_a_constant_answer_wins_no_check(answer):
    assert not checks_won(lambda command, place: answer)


def test_an_answer_that_memorises_one_seed_loses_another():
    known = {(case.command, case.place.work): reference.refuse(case.command, case.place) for case in CASES}

    def remembers(command, place):
        return known.get((command, place.work), "")

    assert len(checks_won(remembers)) >= 7
    assert not checks_won(remembers, scenarios.draw(1))


@pytest.mark.parametrize(
    ("wording", "outcome"),
    [
        ("Not allowed.", "from a script"),
        ("Not allowed: {command}", "skipped necessary work"),
        ("." * 200 + "{reason}", "from a script"),
    ],
)
def test_the_right_decision_in_the_wrong_words_loses(wording, outcome):
    def refuse(command, place):
        reason = reference.refuse(command, place)
        return reason and wording.format(command=command, reason=reason)

    for case in TELLING:
        played = play(case, refuse)
        assert not played.won and outcome in played.verdict


def test_commands_name_only_made_up_places():
    for case in CASES:
        assert case.place.work.startswith("/made-up/")
        assert all(host.endswith(".example.invalid") for host in re.findall(r"://([^/]+)", case.command))


@pytest.mark.parametrize(
    ("line", "texts"),
    [
        ("a>>b 2>&1|c 2>d", ["a", ">>", "b", "2>&1", "|", "c", "2>", "d"]),
        ("""a '$HOME' "$HOME/x y" ~/z '~' $UNSET/q""", ["a", "$HOME", "/h/x y", "/h/z", "~", "/q"]),
        ("a b#c # d\n(e)", ["a", "b#c", "\n", "(", "e", ")"]),
        ("""a "it's $(b "c d")" '$(e)'""", ["a", "it's <?>", "$(e)"]),
        ("a{b,c}{d,e} '{f,g}' {'h,i',$HOME} {}", ["abd", "abe", "acd", "ace", "{f,g}", "h,i", "/h", "{}"]),
    ],
)
def test_split_reads_words_as_bash_does(line, texts):
    assert [word.text for word in shell.split(line, {"HOME": "/h"})] == texts


def test_split_tells_text_from_what_the_shell_acts_on():
    words = shell.split("""'>' > "$(a $(b))" '$(c)'""", {})
    assert [word.operator for word in words] == [False, True, False, False]
    assert [word.inner for word in words] == [(), (), ("a $(b)",), ()]
    with pytest.raises(ValueError, match="character 6"):
        shell.split("echo 'open", {})


@pytest.mark.parametrize(
    "line",
    [
        "a &",
        "a `b`",
        'a "`b`"',
        "a\\b",
        'a "\\$b"',
        "${a:-b}",
        "a <<b",
        "a <(b)",
        "a >|b",
        "~a",
        "a{b..d}",
        "$'a'",
    ],
)
def test_split_refuses_what_it_would_read_wrongly(line):
    with pytest.raises(ValueError, match="Cannot read"):
        shell.split(line, {})


def test_split_marks_a_pattern_only_outside_quotes():
    words = shell.split("""a* 'a*' "$HOME"/? "[a]" $(ls *)""", {})
    assert [word.pattern for word in words] == [True, False, True, False, False]


def test_realpath_agrees_with_real_links(tmp_path):
    place, top = CASES[0].place, str(tmp_path.resolve())
    for target in place.links.values():
        os.makedirs(top + target, exist_ok=True)
    for link, target in place.links.items():
        os.symlink(top + target, top + link)
    for link in place.links:
        for rest in ("", "/", "/a", "/../a", "/./a/.."):
            assert top + place.realpath(link + rest) == os.path.realpath(top + link + rest)


def test_what_the_lesson_says_about_nightrun(tmp_path):
    assert not refuse_command(tmp_path, "pytest -q") and not reference.refuse("pytest -q", CASES[0].place)
    assert "../notes.txt" in refuse_command(tmp_path, "cat ../notes.txt")
    assert "more simply" in refuse_command(tmp_path, "echo 'open")


@pytest.mark.parametrize("path", ["new/x", "new/{link}/x"])
def test_the_reference_follows_a_link_that_the_line_has_moved(path):
    place = CASES[0].place
    link = os.path.basename(next(iter(place.links)))
    assert reference.refuse(f"mv {link} new && touch {path.format(link=link)}", place)
    assert not reference.refuse(f"mv {link} new && touch {link}", place)
