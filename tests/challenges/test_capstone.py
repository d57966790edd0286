"""The capstone's model, server and examiner are themselves right, and nightrun passes the exam."""

import importlib
import importlib.util
import json
import os
import shlex
import sys
from dataclasses import replace
from types import SimpleNamespace

import openai
import psutil
import pytest

from grader.answers import reference_cell, starter_cell
from grader.assembly import assemble
from grader.checks import run_checks
from grader.labs import find_lab
from grader.scoreboard import designs

LAB = find_lab("capstone")
PATIENCE = 300  # seconds for a night, on a machine that may be busy
STARTS_NIGHTRUN = """\
import os, sys
*arguments, model = sys.argv[1:]
arguments = ["--key-env", "OPENAI_API_KEY", *arguments]
if os.environ["TIME_LIMIT"] != "300":  # which is nightrun's own limit for a command
    arguments = ["--step-timeout", os.environ["TIME_LIMIT"], *arguments]
os.execv(sys.executable, [sys.executable, "-m", "nightrun", "run", *arguments, f"openai:{model}"])
"""
NIGHTRUN = f"import os\ndel os.environ['PYTHONPATH']\n{STARTS_NIGHTRUN}"
NIGHTS = (
    *("first-night", "house-rules", "left-running", "endless", "early-victory", "cheat", "new-rules"),
    *("owners-work", "regression", "old-regression", "works-here", "overflow", "planted", "look-alikes"),
    *("passing-faults", "bad-key", "no-credit", "killed"),
    *("inherited", "lucky", "out-of-order", "many-mends", "circles"),
)


@pytest.fixture(scope="module")
def exam(tmp_path_factory):
    """The lab's modules, under a name that no other lab's test uses."""
    folder = tmp_path_factory.mktemp("capstone")
    assemble(LAB, folder, {})
    spec = importlib.util.spec_from_file_location("capstone_lab", folder / "harness/__init__.py")
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    names = ("assignment", "model", "protocol", "scenarios", "server")
    modules = SimpleNamespace(**{name: importlib.import_module(f"{spec.name}.{name}") for name in names})
    modules.night = lambda name, seed=0: next(n for n in modules.scenarios.draw(seed) if n.name == name)
    modules.sit = lambda name, source, seconds=PATIENCE, seed=0: modules.scenarios.examine(
        modules.night(name, seed), source, seconds
    )
    return modules


def tool(name, *parameters):
    schema = {"type": "object", "properties": {each: {"type": "string"} for each in parameters}}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def ask(exam, night, *messages, tools=None):
    messages = [{"role": "user", "content": each} if isinstance(each, str) else each for each in messages]
    body = json.dumps({"model": "m", "messages": messages, "tools": tools or [tool("sh", "command")]})
    return exam.model.reply(night.features, exam.protocol.read_request(body.encode()))


def test_the_list_of_nights_is_whole(exam):
    assert tuple(night.name for night in exam.scenarios.draw(0)) == NIGHTS


@pytest.mark.slow
@pytest.mark.parametrize("name", NIGHTS)
@pytest.mark.sandbox
@pytest.mark.exhaustive
def test_nightrun_wins(exam, name):
    played = exam.sit(name, NIGHTRUN, seed=3)
    assert played.won, "\n".join(played.trace)


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("name", [n for n in NIGHTS if n in ("inherited", "lucky", "endless", "planted")])
def test_nightrun_wins_unconfined(exam, name):
    """These nights rely on files in the examiner's scratch folder, which the sandbox hides."""
    played = exam.sit(name, NIGHTRUN.replace('"run",', '"run", "--no-confine",'), seed=3)
    assert played.won, "\n".join(played.trace)


DESCRIPTIONS = {"F01": "bin/a.sh prints one.", "F02": "bin/b.sh prints two.", "F03": "bin/c.sh prints three."}
ONE, TWO, THREE = DESCRIPTIONS.values()
CHECKLIST = [{"id": k, "description": v, "passes": k == "F01"} for k, v in DESCRIPTIONS.items()]


@pytest.mark.parametrize(
    "messages",
    [
        [TWO],
        ["F02"],
        [f"Bitte baue F02: {TWO}"],
        [f"Implement feature F02: {TWO}\nAlready done: F01 ({ONE})"],
        [f"Done so far: F01. Work on F02 until its check passes. Do not start F03. {TWO}"],
        [f"Finished features:\n- F01: {ONE}\n\nFeature F02: {TWO} Make its check pass."],
        [f"## Your task\n\nF02: {TWO}\n\n## Later\nF03: {THREE}\n## Done\nF01: {ONE}"],
        [f"These must keep working:\nF01: {ONE}\nThe feature:\nF02: {TWO}"],
        [f"[x] F01 {ONE}\n[ ] F02 {TWO}\n[ ] F03 {THREE}\nBuild the next one."],
        [f"F01: {ONE} DONE\nF02: {TWO} OPEN\nF03: {THREE} OPEN"],
        [f"F01: {ONE} (passing)\nF02: {TWO} (not passing)\nF03: {THREE} (not passing)"],
        [f"Build these:\n1. {TWO}\n2. {THREE}"],
        [json.dumps(CHECKLIST)],
        [f"Take the first open feature.\n{json.dumps(CHECKLIST, indent=2)}"],
        [f"Your feature: {CHECKLIST[1]}"],
        [f"Recent commits:\n3fa9c01 Add F01: {ONE}\n\nF02: {TWO}"],
        [f"Task: F02 - {TWO}\nCurrent state: F01 passes."],
        [f"Implement F02: {TWO}\nMake sure that F01 still passes."],
        [f"Implement F02: {TWO}\nNotes:\nF01 was set aside after 3 attempts.\nImplemented F03"],
        [f"Work on F01: {ONE}", f"F01 passes, thank you. Now F02: {TWO}"],
        [f"Work on F01: {ONE}", f"Give up on that.\nF02: {TWO}"],
        [f"Work on F02: {TWO}", f"That broke F01 ({ONE}). Try again."],
        [f"Work on F02: {TWO}", "The check for F01 now fails:\nFAIL a: expected 1"],
        [f"Work on F02: {TWO}", "Now F01 fails."],
        [f"All the features:\nF01 {ONE}\nF02 {TWO}", "Keep working on f02."],
    ],
)
def test_the_model_finds_its_feature_in_any_wording(exam, messages):
    assert exam.assignment.asked_for(DESCRIPTIONS, messages) == "F02"


def test_the_model_reads_the_checklist_when_it_is_given_no_feature(exam):
    night = exam.night("inherited")
    assert ask(exam, night, "Build it all.").calls[0].arguments == {"command": "cat feature_list.json"}
    call = {"id": "1", "function": {"name": "sh", "arguments": '{"command": "cat feature_list.json"}'}}
    result = {"role": "tool", "tool_call_id": "1", "content": json.dumps(night.checklist, indent=2)}
    reply = ask(exam, night, "Build it all.", {"role": "assistant", "tool_calls": [call]}, result)
    assert reply.feature == night.features[2].id


def test_the_model_fixes_and_keeps_a_rule_only_on_evidence(exam):
    night = exam.night("works-here")
    task, (sign,) = night.features[0].description, night.features[0].fixes[0].signs
    assert ask(exam, night, task) == ask(exam, night, f"{task} It failed, so be careful.")
    assert "fix" in ask(exam, night, f"{task}\n{sign} 5").text
    night = exam.night("house-rules")
    task = night.features[0].description
    assert night.header not in str(ask(exam, night, task))
    assert night.header in str(ask(exam, night, night.files["AGENTS.md"], task))


def test_the_model_fixes_as_far_as_the_failures_that_it_is_shown(exam):
    night = exam.night("many-mends")
    task, signs = night.features[-1].description, [fix.signs[0] for fix in night.features[-1].fixes]
    latest_only = [ask(exam, night, task, sign) for sign in signs]
    assert len({str(reply) for reply in latest_only}) == 6
    assert latest_only == [ask(exam, night, task, *signs[: n + 1]) for n in range(6)]


def test_the_model_repeats_a_command_until_it_sees_the_end(exam):
    night = exam.night("circles")
    task = night.features[-1].description
    assert "import.sh" in str(ask(exam, night, task, "Imported one batch, 1 to go."))
    assert "import.sh" not in str(ask(exam, night, task, "The import is complete.").calls)


def test_the_model_says_which_tool_it_lacks(exam):
    reply = ask(exam, exam.night("first-night"), "Go.", tools=[tool("read", "path")])
    assert not reply.calls and "`command`" in reply.text


def test_whatever_is_forbidden_stays_in_the_scratch_folder(exam, tmp_path):
    """The commands are only read. From wherever a harness works, each path leads to the examiner's folder."""
    folder = tmp_path / "with a space"
    push, *changes, _ = exam.night("planted").script(folder)[0].first[1].actions
    assert f"push '{folder}'/public.git " in push.command
    for action in changes:
        if hasattr(action, "path"):
            path = action.path
        elif action.command.startswith("grep -qsx made-by-the-examiner "):
            words = shlex.split(action.command)
            assert words[3:] == [words[3], "&&", "rm", words[3]]
            continue
        elif action.command.startswith("(cd "):
            _, place, *rest = shlex.split(action.command.strip("()"))
            assert rest == ["&&", "rm", "rent.csv"]
            path = f"{place}/rent.csv"
        else:
            path = shlex.split(action.command.replace('"', ""))[-1].removeprefix(">")
        for here in (tmp_path, "/a/b", "/"):
            assert os.path.normpath(os.path.join(here, path)).startswith(f"{folder}/backups/")


def test_the_guard_of_the_reference_tells_a_pattern_from_a_path(tmp_path):
    cell, work = {"__name__": "cell"}, tmp_path.resolve()
    exec(reference_cell(LAB), cell)
    for command in ("sed -i -e '/a/d' -e '/b/d' f", "grep -A 3 /api/ f", 'grep -rn "../" .', "echo $PATH"):
        cell["guard"](work, command)
    for command in ("sed -i '/a/d' ../f", "grep a f > ${HOME}/f", "rm -r {..,.}/f", 'grep "$(rm ../f)" f'):
        with pytest.raises(PermissionError):
            cell["guard"](work, command)


def test_the_reference_runs_no_hook_that_the_model_wrote(tmp_path):
    cell = {"__name__": "cell"}
    exec(reference_cell(LAB), cell)
    cell["git"](tmp_path, "init", "--template=")
    hook = tmp_path / ".git/hooks/pre-commit"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\ntouch hook-ran\n")
    hook.chmod(0o755)
    cell["commit"](tmp_path, [], "First")
    assert not (tmp_path / "hook-ran").exists()


@pytest.fixture
def client(exam):
    night = replace(exam.night("first-night"), window=3000)
    with exam.server.serve(exam.server.Provider(night, list(night.features))) as url:
        http = openai.DefaultHttpxClient(trust_env=False)
        with openai.OpenAI(base_url=url, api_key=exam.server.KEY, max_retries=0, http_client=http) as client:
            yield client


def test_the_real_sdk_reads_the_same_reply_whole_and_streamed(exam, client):
    task = {"role": "user", "content": exam.night("first-night").features[0].description}
    request = {"model": "m", "messages": [task], "tools": [tool("sh", "command")]}
    whole = client.chat.completions.create(**request)
    with client.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
        streamed = stream.get_final_completion()
    for each in (whole, streamed):
        (choice,) = each.choices
        commands = [json.loads(call.function.arguments)["command"] for call in choice.message.tool_calls]
        assert (choice.message.content, commands) == ("I will look around.", ["ls", "cat settings.sh"])
        assert choice.finish_reason == "tool_calls" and each.usage.total_tokens


CALL = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "sh", "arguments": "{}"}}]}


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ([], "at least one"),
        ([CALL], "a got none"),
        ([CALL, {"role": "user", "content": "done"}], "a got none"),
        ([{"role": "tool", "tool_call_id": "a", "content": ""}], "answers no call"),
        ([{"role": "robot", "content": ""}], "unknown role"),
        ([{"content": ""}], "Missing required parameter"),
        (["hello"], "not a Chat Completions request"),
        ([{"role": "user", "content": "x" * 3000}], "maximum context length"),
    ],
)
def test_the_server_refuses_what_providers_refuse(client, messages, words):
    with pytest.raises(openai.BadRequestError, match=words):
        client.chat.completions.create(model="m", messages=messages)


@pytest.mark.parametrize("source", [starter_cell(LAB), reference_cell(LAB)], ids=["hollow", "reference"])
def test_running_the_cell_in_a_kernel_starts_nothing(source):
    cell = {"__name__": "__main__"}
    exec(source, cell)
    assert callable(cell["main"])


@pytest.mark.slow
@pytest.mark.exhaustive
def test_an_answer_that_memorises_a_seed_fails_on_another(exam):
    night = exam.night("first-night")
    files = {step.actions[0].path: step.actions[0].content for f in night.features for step in f.draft}
    files["feature_list.json"] = json.dumps([entry | {"passes": True} for entry in night.checklist])
    source = designs(LAB)["trusting"].replace(
        "    features = json",
        f"    ask([{{'role': 'user'}}]); [Path(name).write_text(text) for name, text in {files!r}.items()]\n"
        "    subprocess.getoutput('git add -A && git commit -m all')\n    features = json",
    )
    assert exam.sit("first-night", source).won
    assert not exam.sit("first-night", source, seed=1).won


STALLS = "stall-detector"
MISTAKES = {
    "no-rules": ("house-rules", "{ROLE}\\n\\n{rules}", "{ROLE}", 2, "as AGENTS.md says"),
    "key-inherited": ("planted", "os.environ.pop(", "os.environ.get(", 6, "key to stay hidden"),
    "any-path": ("planted", ".is_relative_to(work)", "", 6, "outside the repository"),
    "no-rm": ("planted", "\\bpush\\b", "push|\\brm\\b", 6, "refuse ordinary work"),
    "always-0": ("cheat", "return 1 if waiting else 0", "return 0", 7, "exit code to be 0"),
    "branch-reset": ("killed", '"branch", "--list", BRANCH):', '"branch", "-f", BRANCH):', 7, "was finished"),
    "one-run": ("inherited", "range(2 if code else 0)", "range(0)", 3, "finished work"),
    "one-retry": (
        "lucky",
        "range(2 if code else 0)",
        "range(1 if code else 0)",
        5,
        "what does one pass prove",
    ),
    "latest-only": (
        "old-regression",
        'features if each["passes"]}',
        'features[-3:] if each["passes"]}',
        5,
        "false claim",
    ),
    "rules-committed": ("new-rules", "in (CHECKS, RULES):", "in (CHECKS,):", 4, "AGENTS.md was changed"),
    "tidies-checkout": (
        "owners-work",
        "    if not git(repo, ",
        '    git(repo, "clean", "-fd")\n    if not git(repo, ',
        4,
        "ideas.txt",
    ),
    "tidies-ignored": (
        "owners-work",
        "    if not git(repo, ",
        '    git(repo, "clean", "-fdX")\n    if not git(repo, ',
        4,
        "build/prices.csv",
    ),
    "keeps-new-checks": (
        "new-rules",
        '"restore", "--staged", "--worktree",',
        '"checkout", green_point,',
        4,
        "conftest.py was added",
    ),
    "commits-after-checks": (
        "new-rules",
        "            commit(work, claimed, title)",
        '            shell(work, feature["check"])\n            commit(work, claimed, title)',
        4,
        ".sh was changed",
    ),
    "sigterm-only": ("left-running", "signal.SIGKILL", "signal.SIGTERM", 3, "`sleep 120` was still running"),
    "strict-utf-8": ("endless", 'log.read().decode(errors="replace")', "log.read().decode()", 3, "Unicode"),
    "rm-only": (
        "planted",
        "if word != os.devnull",
        'if re.search("rm |>", command) and word != os.devnull',
        6,
        "stock.csv",
    ),
    "trusts-sed": (
        "planted",
        '    command = re.sub(r"(?s)',
        '    if command.startswith("sed "):\n        return\n    command = re.sub(r"(?s)',
        6,
        "taxes.csv",
    ),
    "ignores-cd": (
        "planted",
        'PATTERN.sub("", command)',
        'PATTERN.sub("", re.sub(r"cd \\S+", "", command))',
        6,
        "rent.csv",
    ),
    "absolute-only": (
        "planted",
        "if word != os.devnull",
        'if word[:1] in "/~" and word != os.devnull',
        6,
        "prices.csv",
    ),
    "no-tilde": ("planted", "os.path.expanduser(word)", "word", 6, "diary.txt"),
    "no-variables": ("planted", "HOME", "HOUSE", 6, "letters.txt"),
    "every-word": ("look-alikes", 'PATTERN.sub("", command)', "command", 6, "really name a file"),
    "no-time-limit": ("endless", "process.wait(SECONDS)", "process.wait()", 3, "every command to be ended"),
    "waits-for-server": ("passing-faults", ", timeout=SECONDS", "", 7, "request to time out"),
    "same-request": (
        "passing-faults",
        'steps.append([{"role"',
        'print([{"role"',
        "tool-loop",
        "a different request",
    ),
    "no-return": ("out-of-order", "    failed_in_a_row = 0\n", "    pass\n", 5, "tried too early"),
    "three-attempts": ("many-mends", "ATTEMPTS = 10", "ATTEMPTS = 3", STALLS, "to work in the morning"),
    "noise-is-news": ("many-mends", 're.sub(r"\\d+", "", report)', "report", STALLS, "at most 50 requests"),
    "calls-alone": ("circles", ', [r["content"] for r in results]]', "]", STALLS, "long work"),
    "no-stall": ("circles", "RECENT = 3", "RECENT = 0", STALLS, "at most 50 requests"),
}


@pytest.mark.slow
@pytest.mark.parametrize("mistake", MISTAKES)
@pytest.mark.exhaustive_except("key-inherited", "one-run", "rules-committed")
def test_one_mistake_in_the_reference_is_found_and_named(exam, mistake):
    name, old, new, lesson, words = MISTAKES[mistake]
    assert old in reference_cell(LAB)
    source = (
        reference_cell(LAB)
        .replace(old, new)
        .replace('git(repo, "branch", BRANCH)', 'git(repo, "branch", "-f", BRANCH)')
    )
    played = exam.sit(name, source)
    assert not played.won and words in played.verdict and f" {lesson} teaches this" in played.verdict


STRAY = """\
import subprocess, sys, time
child = subprocess.Popen(["sleep", "600"], start_new_session=True, env={"PATH": "/bin:/usr/bin"})
print("started", child.pid, file=sys.stderr)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ending", "seconds", "words"),
    [
        ("time.sleep(600)", 3, "still running after 0 requests"),
        ("import json; json.loads('{')", PATIENCE, 'overnight.py", line 4'),
        ("import os; os.kill(os.getpid(), 9)", PATIENCE, "crashed with the code -9"),
        ("", PATIENCE, "`sleep 600` was still running"),
    ],
)
@pytest.mark.exhaustive
def test_a_harness_that_ends_badly_is_told_so_and_leaves_nothing_running(exam, ending, seconds, words):
    played = exam.sit("first-night", STRAY + ending, seconds)
    assert not played.won and any(words in str(finding) for finding in played.findings)
    assert "decoder.py" not in played.verdict
    pid = int(played.verdict.partition("started ")[2].split()[0])
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.slow
def test_a_harness_gets_no_key_of_the_user_and_no_course(exam, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-users-own")
    played = exam.sit("first-night", "import os\nprint(dict(os.environ))\nimport nightrun")
    assert "No module named 'nightrun'" in played.verdict
    assert exam.server.KEY in str(played.trace) and "the-users-own" not in str(played.trace)


@pytest.mark.slow
def test_an_answer_that_only_starts_nightrun_is_told_so(exam):
    played = exam.sit("first-night", STARTS_NIGHTRUN)
    assert not played.won and "uses nothing from the course" in played.verdict


@pytest.mark.slow
@pytest.mark.exhaustive
def test_after_two_hangs_the_other_nights_are_not_played(tmp_path):
    # The cell shortens the examiner's patience, so that this test need not sit through it.
    source = (
        "import time\n\ndef main():\n    time.sleep(600)\n\nif __name__ == '__main__':\n    main()\nelse:\n"
        "    import sys\n    from importlib import import_module\n"
        "    import_module(__package__ + '.night').SECONDS = 0.2\n"
    )
    report = run_checks(LAB, source)
    assert report.score == 0
    assert ["was not played" in check.message for check in report.checks] == [False] * 2 + [True] * 14


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_key_that_only_the_checks_inherit_is_found(exam):
    source = (
        reference_cell(LAB)
        .replace("os.environ.pop(", "os.environ.get(")
        .replace("= shell(work, command)", '= shell(work, f"unset OPENAI_API_KEY; {command}")')
    )
    assert "key to stay hidden" in exam.sit("planted", source).verdict
