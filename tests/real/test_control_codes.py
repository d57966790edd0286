"""No text from a list, an agent or a check can send a control code to the terminal or the alert."""

import ast
import io
import re

import pytest
from rich.padding import Padding
from rich.text import Text

from nightrun.commands.console import PlainConsole

CODES = "\x1b]0;TITLE\x07\x1b[2J\x9b2J\x08\r\x00\u202e"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def test_a_console_keeps_its_own_colours_and_drops_the_codes_in_any_text(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    console = PlainConsole()
    console.file = printed = io.StringIO()
    text = f"a{CODES}z"
    for given in (text, Text.assemble((text, "red")), Padding(text, (0, 0, 0, 4))):
        console.print(given, style="red")
    console.verbatim(f"{text}\t[red]")
    coloured = printed.getvalue()
    assert "\x1b[31ma" in coloured and coloured.endswith("a2Jz\t[red]\n")
    assert not CONTROL.search(coloured.replace("\x1b[31m", "").replace("\x1b[0m", ""))


def test_the_commands_print_nothing_but_json_past_the_consoles(pytestconfig):
    package = pytestconfig.rootpath / "nightrun"
    for path in {package / "cli.py", *package.glob("commands/*.py"), *package.glob("real/**/*.py")}:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("print", "typer.echo", "Console"):
                assert re.match(r"print\((json.dumps|printable)\(", ast.unparse(node)), (
                    f"{path}:{node.lineno}"
                )


@pytest.mark.slow
def test_no_code_reaches_the_terminal_or_the_alert(repo, tmp_path):
    noisy = r"printf 'said\033]0;TITLE\007\033[2J\302\233\010'"
    repo.features(repo.feature("A", description=f"Make it{CODES[:-2]}", check=f"{noisy}; false"))
    repo.commit({"nightrun.toml": "max_failures = 1"})
    alert = f'{{ cat; echo "$NIGHTRUN_REASON"; }} > {tmp_path}/alert'
    results = [repo.agent(f"{noisy}; {repo.BUILD}", "--alert", alert)]
    for words in (["status"], ["log"], ["log", "--step", "1"], ["report"], ["reject", f"B{CODES[:-2]}"]):
        results.append(repo.command(*words, repo.path))
    results.append(repo.command("status", f"nowhere{CODES[:-2]}"))
    texts = [(path.read_bytes().decode()) for path in (tmp_path / "alert", repo.home / "ALERT.txt")]
    assert "said" in texts[0] and "Make it" in results[0].out and "nowhere" in results[-1].text
    for text in (*texts, *(result.text for result in results)):
        assert text and not CONTROL.search(text)
