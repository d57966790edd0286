"""What the morning says of work that passes: its lines, what deserves a look, and the judge's advice."""

import html
import json
import re

import pytest

from nightrun.real.steering import concerns

LINES = "".join(f"line_{number} = 1\n" for number in range(400)).encode()
ACCENTS = "label=Preço médio\nsize=1\n"


def said(old, new):
    return " ".join(concern.text for concern in concerns.damage("a.txt", old, new))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (LINES, b"line_1 = 1\n# ... the rest is unchanged ...\n", "lost 399 of its 400 lines"),
        (LINES, b"", "lost 400 of its 400 lines"),
        (LINES, LINES.replace(b"line", b"other"), "had 400 of its 400 lines replaced"),
        (b"[" + b"1," * 2000 + b"1]", b"[]", "shrank from 4,003 bytes to 2"),
        (
            ACCENTS.encode("cp1252"),
            ACCENTS.encode("cp1252").decode(errors="replace").encode(),
            "2 characters",
        ),
        (ACCENTS.encode("cp1252"), ACCENTS.encode(), "Windows-1252, and is now in UTF-8"),
        (ACCENTS.encode(), ACCENTS.encode("cp1252"), "is now in an older encoding"),
        (ACCENTS.encode(), ACCENTS.encode().decode("cp1252").encode(), "has lost accents"),
        (ACCENTS.encode(), ACCENTS.encode("ascii", "replace"), "has lost accents"),
        (ACCENTS.encode("cp1252"), ACCENTS.encode("ascii", "ignore"), "has lost accents"),
        (ACCENTS.encode("utf-16"), ACCENTS.encode(), "was saved in UTF-16"),
        (ACCENTS.encode("utf-8-sig"), ACCENTS.encode(), "with a byte order mark, and is now in UTF-8"),
        (b"a\r\nb\r\n", b"a\nc\n", "had Windows (CRLF) line endings, and now has Unix (LF) line endings"),
        (b"a\r\nb\r\n", b"a\r\nb\r\nc\n", "now has mixed line endings"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(old, new, words):
    assert words in said(old, new)


def test_ordinary_edits_are_not():
    for old, new in [
        (LINES, LINES + b"added = 1\n"),
        (LINES, LINES.replace(b"line_1", b"other_1")),
        (LINES, LINES.replace(b"line", b"    line")),
        (b"def todo():\n    pass\n", b"X = 1\n"),
        (b"plain\n", ACCENTS.encode()),
        (ACCENTS.encode(), b"size=1\n"),
        ("名字\n".encode(), "标题\n".encode()),
        (ACCENTS.encode("cp1252"), ACCENTS.replace("1", "2").encode("cp1252")),
        (ACCENTS.encode("utf-16"), ACCENTS.replace("1", "2").encode("utf-16")),
        (b"a\r\n", b"a\r\nb\r\n"),
        (b"", b"a\r\n"),
        (b"\x89PNG\0" + b"\r\n" * 2000, b"\x89PNG\0\n"),
    ]:
        assert said(old, new) == "", (old, new)


@pytest.mark.parametrize(
    ("name", "old", "new", "lines"),
    [
        ("init.sh", "make\n", "make\n# why\npip install x\n", ["+ pip install x"]),
        ("init.sh", "make\n", "# why\nmake\n", None),
        ("api/requirements/dev.txt", "a==1\n", "a==2\n", ["- a==1", "+ a==2"]),
        ("package.json", "{}", '{"devDependencies": {"x": "^1"}}', ["+ devDependencies.x: ^1"]),
        ("package.json", '{"version": "1"}', '{"version": "2"}', None),
        ("package.json", "{}", '{"scripts": {"lint": "a", "postinstall": "b"}}', ["+ postinstall: b"]),
        ("package.json", "{}", "{oops", ["+ {oops"]),
        ("pyproject.toml", "", '[project]\nname = "a"\ndependencies = ["x"]', ["+ dependencies: x"]),
        ("pyproject.toml", "[project]\n", '[project]\nrequires-python = "3"', ["+ requires-python: 3"]),
        (
            "pyproject.toml",
            "",
            '[tool.setuptools]\npackages = ["a"]\n[[tool.mypy.overrides]]\nmodule = "a"',
            None,
        ),
        ("Pipfile", "", '[packages]\nx = "*"', ["+ [packages]", '+ x = "*"']),
        ("Cargo.toml", "[dependencies]\nx = '1'", "[dependencies]", ["- dependencies.x: 1"]),
    ],
)
def test_a_change_to_what_is_installed_is_quoted(name, old, new, lines):
    assert concerns.names_packages(name)
    concern = next(concerns.set_up_concerns(name, old.encode(), new.encode()), None)
    assert (concern and list(concern.lines)) == lines


def test_files_that_the_users_own_tools_would_run_are_named():
    for name in (".husky/pre-push", "tools/hooks/post-merge", "api/.envrc", ".github/workflows/ci.yml"):
        (concern,) = concerns.automation_concerns(["app.py", name])
        assert f"It changed {name}, which" in concern.text
    assert not list(concerns.automation_concerns(["src/hooks/useCart.js", "node_modules/x/.npmrc"]))


def test_new_files_are_named_only_if_they_are_many_or_large():
    assert not list(concerns.new_file_concerns({f"src/{number}.py": 900_000 for number in range(99)}))
    (large,) = concerns.new_file_concerns({"data.db": 3_200_000})
    assert large.text == "It added 1 large file: data.db (3.2 MB)."
    assert not concerns.names_packages("node_modules/x/package.json")


AGENT = r"""echo ok > "$NIGHTRUN_FEATURE.txt"
if [ "$NIGHTRUN_FEATURE" = A ]; then
    printf 'label=Pre\357\277\275o\nsize=2\n' > app.properties; echo 'line_1 = 1' > big.py
    echo 'I kept <i>all</i> the lines.'; mv old.py new.py; echo 'added = 1' >> new.py; rm README
else
    mkdir node_modules; for n in $(seq 120); do echo $n > node_modules/$n.js; done
    echo 'true  # pip install dep' >> init.sh; echo '* -diff' > .gitattributes
fi"""


@pytest.mark.slow
def test_a_night_names_what_its_checks_did_not_see_until_it_is_merged(repo, provider):
    repo.git("reset", "--quiet", "--hard")
    judge = f'judge = "anthropic:mock"\njudge_base_url = "{provider.url}"'
    files = {"app.properties": b"label=Pre\xe7o\r\nsize=1\r\n", "big.py": LINES, "old.py": LINES.upper()}
    repo.commit(files | {"init.sh": "true\n", "nightrun.toml": judge})
    provider.script = [{"text": "FAIL It empties big.py."}, {"text": "PASS It is there."}]
    result = repo.agent(AGENT)

    assert result.code == 0 and repo.statuses() == {"A": "passed", "B": "passed"}
    asked = json.dumps(provider.requests[0])
    assert "-line_2 = 1" in asked and "grep ok A.txt" in asked and "PROGRESS.md" not in asked
    page = html.unescape((repo.home / "report.html").read_text())
    top = page.partition("<h2>Next steps</h2>")[0]
    for words in (
        "A second model says fail (an opinion, not a check). It empties big.py.",
        "app.properties has 1 character replaced by \ufffd",
        "app.properties had Windows (CRLF) line endings",
        "big.py lost 399 of its 400 lines.",
        "It removed README.",
        "It added 122 files, 120 of them in node_modules/.",
        "It changed init.sh",
        "It changed .gitattributes, which can run commands",
        "# pip install dep",
    ):
        assert words in result.out and words in top
    assert "The agent said: I kept <i>all</i> the lines." in page
    assert "old.py" not in top and "No feature needs" not in page
    text = re.sub("<.*?>", " ", page).split()
    for words in ("5 files, +4 −402 lines", "moved old.py → new.py +1 −0", "123 files, +123 −0 lines"):
        assert words in " ".join(text)
    assert 'href="log.html#step-2"' in page and 'href="report.html"' in (repo.home / "log.html").read_text()

    repo.git("merge", "--quiet", "--squash", "nightrun")
    repo.git("commit", "--quiet", "--message", "Take the night's work")
    assert "Look before you merge" not in repo.command("report", repo.path).out


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["outage", "budget"])
@pytest.mark.exhaustive
def test_a_judge_that_cannot_be_asked_costs_no_pass(repo, provider, trouble):
    judge = f'judge = "anthropic:mock"\njudge_base_url = "{provider.url}"\nmax_tokens = 1'
    repo.commit({"nightrun.toml": judge})
    down = (401, {"error": {"message": "No such key."}}, {})
    provider.script = [down if trouble == "outage" else {"text": "PASS"}]
    repo.agent()
    assert len(provider.requests) == 1 and repo.statuses()["A"] == "passed"
    if trouble == "outage":
        assert repo.statuses()["B"] == "passed"
        assert [event["verdict"] for event in repo.events("judgement")] == ["nothing usable"] * 2
