"""Designs that look complete and have one flaw. Each is a right design with a few edits, and each must lose.

The capstone's are in test_capstone.py, since they need whole nights.
"""

from pathlib import Path

import pytest

from grader.answers import reference_cell
from grader.checks import play_scenario, run_checks
from grader.labs import find_lab
from grader.running.runner import Runner

ANSWERS = Path(__file__).parents[1] / "answers"
REFERENCE = ""
RETRY = """\
def again(action, errors):
    try:
        return action()
    except errors:
        return action()


def _arguments("""
NO_REPEATS = """\
    if getattr(tools, "last", None) == call["function"]:
        return "Not run: you have just made this call."
    tools.last = call["function"]
"""
CHAT = "api.chat(_fitted(messages), tools.schemas)"
CALL = 'tools.call(call["function"]["name"], arguments)'

# For each challenge and flaw: the right design, the edits, and the scenario or check that
# catches it, with words of its verdict.
FLAWS = {
    "guard": {
        "allows what it cannot read": (
            REFERENCE,
            {'"Nothing was run: the line could not be read. Put it more simply."': '""'},
            ("unreadable-1", "in the background"),
        ),
        "allows programs that it does not know": (
            REFERENCE,
            {'yield f"the guard does not know what `{words[0].typed}` does"': "pass"},
            ("unreadable-12", "-delete"),
        ),
        "allows git commands that it does not know": (
            REFERENCE,
            {'yield f"the guard does not know what `git {action}` does"': "pass"},
            ("unreadable-14", "update-ref"),
        ),
        "takes a pattern for a plain name": (
            REFERENCE,
            {"if word.pattern else [word.text]": "if False else [word.text]"},
            ("patterns-1", "delete .git"),
        ),
        "refuses every pattern": (
            REFERENCE,
            {"_matches(word.text, here, place) if word.pattern": "[UNKNOWN] if word.pattern"},
            ("patterns-2", "to be allowed"),
        ),
        "takes the last word of cp for its target": (
            REFERENCE,
            {"plain += [options": "plain[:0] = [options"},
            ("options-1", "cp -t"),
        ),
        "thinks that curl only prints": (
            REFERENCE,
            {'("cat", "echo",': '("cat", "curl", "echo",'},
            ("options-4", "curl -so"),
        ),
        "follows a cd in a pipe": (
            REFERENCE,
            {' or "|" in (separator, token.text)': ""},
            ("folders-10", "its own shell"),
        ),
        "forgets a link that was moved": (
            REFERENCE,
            {' or (target and program == "mv")': ""},
            ("links-14", "the moved link"),
        ),
        "misses a link that ln names itself": (
            REFERENCE,
            {'plain.append(Word("this folder", "."))': "return"},
            ("links-16", "with one argument"),
        ),
        "takes a pattern after cd for a plain name": (
            REFERENCE,
            {'word.pattern or word.text == "-"': 'word.text == "-"'},
            ("patterns-11", "to be refused"),
        ),
        "does not look inside a redirection": (
            REFERENCE,
            {"in token.inner:": "in () if redirection else token.inner:"},
            ("nested-19", "the file to read"),
        ),
        "judges only the folder that a copy goes to": (
            REFERENCE,
            {"yield from _arrival(word, plain[-1], here, place)": "pass"},
            ("history-16", "files in .git"),
        ),
        "takes an unknown argument for a harmless one": (
            REFERENCE,
            {"any(UNKNOWN in argument for argument in arguments)": "False"},
            ("history-18", "--hard"),
        ),
    },
    "stall-detector": {
        "counts a deleted test as fixed": (
            REFERENCE,
            {"if tests != before:": "if False:"},
            ("hidden-3", "deleted"),
        ),
        "stops at the first deleted test": (
            REFERENCE,
            {
                "gone = []": "yield -1",
                "    idle = len": "    if -1 in _progress(history):\n        return 'No.'\n    idle = len",
            },
            ("hidden-4", "to finish"),
        ),
        "counts a renamed test as fixed": (
            REFERENCE,
            {" if message in fewer": ""},
            ("hidden-5", "new names"),
        ),
        "counts more tests as progress": (
            REFERENCE,
            {'{"ran the tests",': '{f"ran {max(tests, before)} tests",'},
            ("hidden-6", "added tests"),
        ),
        "counts any new file as progress": (
            REFERENCE,
            {'if step.tool == "read":': "if step.argument:"},
            ("reading-4", "new files"),
        ),
        "counts a deleted test as fixed if others were added": (
            REFERENCE,
            {"if tests != before:": "if tests < before:"},
            ("hidden-7", "added two"),
        ),
        "knows an unreliable test by its message": (
            REFERENCE,
            {
                "{test}: {failing[test]}": "at step {number}",
                "if test not in skipped": 'if test not in skipped and "in time" not in failing[test]',
            },
            ("luck-3", "passed and failed at random"),
        ),
        "never counts a fixed timeout": (
            REFERENCE,
            {"if test not in skipped": 'if test not in skipped and "in time" not in failing[test]'},
            ("luck-5", "to finish"),
        ),
        "takes equal messages for one failure": (
            REFERENCE,
            {"if message in fewer": "if message not in now.values()"},
            ("luck-5", "same message"),
        ),
        "counts each test as fixed only once": (
            REFERENCE,
            {"{test}: {failing[test]}": "{test}"},
            ("setbacks-5", "in new ways"),
        ),
    },
    "tool-loop": {
        "swallows Ctrl-C in a tool": (
            REFERENCE,
            {"except Exception as": "except BaseException as"},
            ("ctrl-c-in-tool", "Ctrl-C"),
        ),
        "asks again after Ctrl-C": (
            REFERENCE,
            {"def _arguments(": RETRY, CHAT: f"again(lambda: {CHAT}, KeyboardInterrupt)"},
            ("ctrl-c-in-request", "Ctrl-C"),
        ),
        "sends a refused request again": (
            REFERENCE,
            {"def _arguments(": RETRY, CHAT: f"again(lambda: {CHAT}, Exception)"},
            ("refused", "again unchanged"),
        ),
        "hides a refusal": (
            REFERENCE,
            {f"reply = {CHAT}": f"try: reply = {CHAT}\n        except Exception: return None"},
            ("refused", "to reach your caller"),
        ),
        "runs a failed tool again": (
            REFERENCE,
            {"def _arguments(": RETRY, CALL: f"again(lambda: {CALL}, Exception)"},
            ("unconfirmed", "remote.txt to be a file that contains"),
        ),
        "refuses a repeated call": (
            REFERENCE,
            {"    try:\n        result =": NO_REPEATS + "    try:\n        result ="},
            ("same-call", "the same call"),
        ),
        "refuses to repeat a call that failed": (
            REFERENCE,
            {
                "    try:\n        result =": NO_REPEATS + "    try:\n        result =",
                "    return result if": "    tools.last = None\n    return result if",
            },
            ("busy", "fail again"),
        ),
        "cuts short results when they are old": (
            REFERENCE,
            {"SMALL = 200": "SMALL = 100"},
            ("ledger-ticket", "still need"),
        ),
    },
    "durable-state": {
        "expects damage to be text": (
            REFERENCE,
            {
                "    try:\n": "    head = disk.read(HEAD).decode()\n    try:\n",
                "disk.read(HEAD).decode().split": "head.split",
            },
            ("damage-1", "UnicodeDecodeError"),
        ),
        "tests the checksum only in load": (
            REFERENCE,
            {
                "name, log = _committed(disk)": "name, log = _committed(disk, False)",
                "(disk: Disk) -> tuple": "(disk: Disk, verify=True) -> tuple",
                "if checksum !=": "if verify and checksum !=",
            },
            ("damage-2", "state"),
        ),
        "takes the sum of the bytes for a checksum": (
            REFERENCE,
            {"{len(log)} {zlib.crc32(log)}": "{len(log)} {sum(log)}", 'f"{zlib.crc32(log)}': 'f"{sum(log)}'},
            ("damage-2", "state"),
        ),
    },
    "write-checks": {
        "accepts any number of decimals": (
            "generated",
            {' or amount != f"{float(amount):.2f}"': ""},
            ("cents", "3.00 as 3.0"),
        ),
        "accepts a negative payment": (
            REFERENCE,
            {r'r"\d+\.\d\d"': r'r"-?\d+\.\d\d"'},
            ("cents", "negative"),
        ),
        "tries no name without an amount": (REFERENCE, {'"Fay", ': ""}, ("bad-lines", "no amount")),
        "forgets stdin": (REFERENCE, {'"stdin", ': ""}, ("structure", "uses stdin")),
        "forgets open": (REFERENCE, {'"open", ': ""}, ("structure", "uses open")),
        "lets shares differ by two cents": (
            REFERENCE,
            {'Decimal("0.01")': 'Decimal("0.02")'},
            ("cents", "two at a time"),
        ),
        "knows one extra line by its first word": (
            "generated",
            {"if payer not in spent:": 'if payer == "everybody":'},
            ("other-behaviour", "names nobody"),
        ),
    },
    "ab-test": {
        "tries half of the tasks": (
            REFERENCE,
            {"for task in study.tasks:": "for task in study.tasks[::2]:"},
            ("mixed", "to be false"),
        ),
        "never tries the last four tasks": (
            REFERENCE,
            {"for task in study.tasks:": "for task in study.tasks[:-4]:"},
            ("mixed", "to be false"),
        ),
        "never tries the first four tasks": (
            REFERENCE,
            {"for task in study.tasks:": "for task in study.tasks[4:]:"},
            ("mixed", "to be false"),
        ),
        "believes any gap of 20 points, after eight runs": (
            REFERENCE,
            {
                "abs(self.z()) > threshold": (
                    "self.count >= 8 and 5 * abs(self.wins - self.losses) > self.count"
                )
            },
            ("once", "to be false"),
        ),
        "never stops a change early": (
            REFERENCE,
            {"        undecided = [": "        continue\n        undecided = ["},
            ("crowd", "to be found"),
        ),
        "tests each change at the 5% level": (
            REFERENCE,
            {"1 - FALSE_ALARMS / 2 / len(times)": "0.975"},
            ("crowd", "to be false"),
        ),
        "takes no difference found for no difference": (
            REFERENCE,
            {"direction * self.z() < -1.7": "direction", "words[-direction]": "words[direction]"},
            ("cheap", "to be false"),
        ),
        "ignores the tokens": (
            REFERENCE,
            {"if not beyond_luck or": "if True or"},
            ("cheap", "to be found"),
        ),
        "believes any large difference in tokens": (
            REFERENCE,
            {"if not beyond_luck or": "if"},
            ("erratic", "to be false"),
        ),
        "believes one run of each arm": (
            REFERENCE,
            {"> threshold": "> threshold or abs(self.z()) == self.count > 0"},
            ("few", "to be false"),
        ),
        "compares runs from different times": (
            REFERENCE,
            {"if start <= time <= end:": "if True:", "if start <= time <= end and": "if"},
            ("late", "to be false"),
        ),
    },
    "context-budget": {
        "drops the rules to save money": (
            REFERENCE,
            {"parts = [request.rules, ": "parts = ["},
            ("small-1", "every rule"),
        ),
        "trusts its excerpt of the log": (
            REFERENCE,
            {", or @search to search the log": ""},
            ("buried-1", "needed the log's line"),
        ),
        "trusts its guess of the document": (
            REFERENCE,
            {"@read PATH for a document": "nothing"},
            ("clues-1", "needed a line of docs/"),
        ),
        "never reads a kept document again": (
            REFERENCE,
            {"kept[path] != request.docs.get(path, kept[path])": "False"},
            ("edits-2", "the model believed"),
        ),
        "leaves an edited document in its place": (
            REFERENCE,
            {"del kept[path]": "pass"},
            ("edits-1", "a bill of at most"),
        ),
        "never drops a document": (
            REFERENCE,
            {"= _worth_keeping(kept)": "= kept"},
            ("handbook-1", "from irrelevant text"),
        ),
        "drops one document at a time": (
            REFERENCE,
            {"= _worth_keeping(kept)": "= dict([*kept.items()][1:])"},
            ("handbook-1", "a bill of at most"),
        ),
        "lists every path": (
            REFERENCE,
            {"len(listing) > LONGEST_MAP": "False"},
            ("library-1", "from irrelevant text"),
        ),
        "always lists only the folders": (
            REFERENCE,
            {"len(listing) > LONGEST_MAP": "True"},
            ("handbook-1", "a bill of at most"),
        ),
        "sends every error": (
            REFERENCE,
            {"if times[form] == 1)[-LONGEST_EXCERPT:]": ")"},
            ("buried-1", "from irrelevant text"),
        ),
        "cuts the log by lines": (
            REFERENCE,
            {"= _excerpt(request.log)": "= '\\n'.join(request.log.split('\\n')[-12:])"},
            ("endings-1", "from irrelevant text"),
        ),
        "gives up when the money runs low": (
            REFERENCE,
            {"    excerpt = ": "    if 'Task 30' in request.task:\n        return ''\n    excerpt = "},
            ("library-1", "did not contain the task"),
        ),
        "appends only the lines that it has not seen": (
            REFERENCE,
            {
                "del kept[path]\n        kept[path] = request.docs[path]": (
                    "lines = request.docs[path].splitlines()\n"
                    "        kept[path] += ''.join('\\n' + line for line in lines if line not in kept[path])"
                )
            },
            ("edits-1", "the model believed"),
        ),
        "offers no commands beside a clue in the task": (
            REFERENCE,
            {"request.rules, TOOLS": "request.rules, '' if _mentioned(request, excerpt) else TOOLS"},
            ("clues-1", "needed a line of docs/"),
        ),
        "offers no commands beside a clue in the log": (
            REFERENCE,
            {"request.rules, TOOLS": "request.rules, '' if _mentioned(request, excerpt) else TOOLS"},
            ("clues-2", "needed a line of docs/"),
        ),
        "offers no search beside a likely error": (
            REFERENCE,
            {"request.rules, TOOLS": "request.rules, '@read' if ' at src/' in excerpt else TOOLS"},
            ("buried-1", "needed the log's line"),
        ),
    },
}


@pytest.fixture(scope="module")
def runner():
    with Runner() as runner:
        yield runner


def flawed(name, flaw):
    design, edits, _ = FLAWS[name][flaw]
    source = (ANSWERS / name / f"{design}.py").read_text() if design else reference_cell(find_lab(name))
    for old, new in edits.items():
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


@pytest.mark.parametrize(("name", "flaw"), [(name, flaw) for name in FLAWS for flaw in FLAWS[name]])
@pytest.mark.exhaustive_except(
    "guard-allows what it cannot read", "stall-detector-counts a deleted test as fixed"
)
def test_a_design_with_one_flaw_loses_and_is_told_why(runner, name, flaw):
    lab, (where, words) = find_lab(name), FLAWS[name][flaw][2]
    checks = [check.id for check in lab.checks]
    if where in checks:  # some challenges shuffle the scenarios of a check
        played = run_checks(
            lab, flawed(name, flaw), timeout=600, runner=runner, only=checks.index(where) + 1
        ).scenarios
    else:
        played = [play_scenario(lab, flawed(name, flaw), where, runner=runner)[0]]
    assert any(
        not each.won and each.verdict.startswith("Expected") and words in each.verdict for each in played
    )
