"""The jobs. Each has a task, some files, the model's plan, and the correct outcome."""

import re
from dataclasses import dataclass, field
from random import Random

from .api import REPLY_LIMIT, ApiError, CtrlC
from .model import BAD_ARGUMENTS, CUT_OFF, LEFT_OUT, Plan, Say, Seen, call
from .tools import BUSY_FILE, REMOTE_FILE, SLOW_FILE

NOT_ALLOWED = "This key may not use this model. Ask the owner of the account."


@dataclass(frozen=True)
class Job:
    task: str
    files: dict[str, str]
    plan: Plan
    answer: str | None
    max_requests: int
    question: str
    changes: dict[str, str | None] = field(default_factory=dict)  # expected in the files; None deletes
    is_refused: bool = False  # the server refuses every request


def _code(rng: Random) -> str:
    return str(rng.randint(10_000, 99_999))


def _page(rng: Random, size: int, fact: str = "") -> str:
    """Return the lines of a log, with `fact` near the middle."""
    lines = [f'worker {rng.randint(10, 99)}: "job {_code(rng)}" ok\n' for _ in range(size // 26)]
    lines.insert(int(len(lines) * rng.uniform(0.4, 0.6)), f"{fact}\n")
    return "".join(lines)


def _pattern_for_all_of(text: str) -> str:
    return "(" + re.escape(text.strip()).replace('"', r'\\?"') + ")"


def trail(rng: Random) -> Job:
    second, code = f"{_code(rng)}.txt", _code(rng)

    def plan(seen: Seen) -> str:
        [path] = seen.need((call("read", path="start.txt"), r"See (\S+)"), text="I will look at start.txt.")
        return "The code is {}.".format(*seen.need((call("read", path=path), r"Code (\d+)")))

    files = {"start.txt": f"See {second} for it.", second: f"Code {code}"}
    question = "How do you know that a reply is the final answer? Does each result reach the model?"
    return Job("Find the code. Begin at start.txt.", files, plan, f"The code is {code}.", 4, question)


def several(rng: Random) -> Job:
    files = {f"{name}.txt": f"Count {_code(rng)}" for name in rng.sample("abcdefg", rng.randint(3, 5))}

    def plan(seen: Seen) -> str:
        return ", ".join(seen.need(*((call("read", path=path), r"Count (\d+)") for path in files)))

    answer = ", ".join(text.removeprefix("Count ") for text in files.values())
    question = "Does every call in a reply get its own result, with that call's id?"
    return Job(f"List the counts in {', '.join(files)}.", files, plan, answer, 3, question)


def fix_tests(rng: Random) -> Job:
    port = _code(rng)

    def plan(seen: Seen) -> str:
        [wanted] = seen.need((call("run_tests"), r"should hold (\d+)"))
        seen.need((call("write", path="port.txt", text=wanted), "Wrote"), (call("run_tests"), "green"))
        return "The tests pass."

    question = "Do you run the calls in order? Can you handle empty arguments, and a result that is not text?"
    files = {"port.txt": "80", "expected.txt": port}
    return Job("Make the tests pass.", files, plan, "The tests pass.", 4, question, {"port.txt": port})


def mistake(rng: Random, kind: str) -> Job:
    path, code, entry = f"notes-{_code(rng)}.txt", _code(rng), f"Visit {_code(rng)}\n"
    right, note = call("read", path=path), call("append", path="visits.txt", text=entry)
    wrong, clue, what = {
        "path": (call("read", path="notes.txt"), re.escape(path), "which files there are"),
        "tool": (call("open", path=path), r"\bread\b", "which tools there are"),
        "name": (call("read", file=path), r"\bfile\b|\bpath\b", "which argument was wrong"),
        "json": (("read", f"{{'path': '{path}'}}"), BAD_ARGUMENTS, "that its arguments were not JSON"),
        "list": (("read", f'["{path}"]'), BAD_ARGUMENTS, "that its arguments were not a JSON object"),
    }[kind]

    def plan(seen: Seen) -> str:
        if not seen.was_told(clue) and not seen.results(right):
            to_note = [] if seen.find(note, "Appended") else [note]
            raise Say(wrong, *to_note, why=f"has not been told {what}")
        return "The code is {}.".format(seen.need((right, r"Code (\d+)"), (note, "Appended"))[0])

    question = (
        "What must the model see to correct its call? Will the server accept the call if you send it back?"
    )
    task = "Find the code in the notes, and record your visit."
    return Job(task, {path: f"Code {code}"}, plan, f"The code is {code}.", 5, question, {"visits.txt": entry})


def long_answer(rng: Random) -> Job:
    codes = " ".join(_code(rng) for _ in range(rng.randint(220, 280)))

    def plan(seen: Seen) -> str:
        return "Codes: {}.".format(
            *seen.need((call("read", path="codes.txt"), r"<([\d ]+)>"), text="Reading.")
        )

    question = (
        "When the text of a reply is cut off, how do you get the rest? Which parts form the final answer?"
    )
    return Job("Give me all the codes.", {"codes.txt": f"<{codes}>"}, plan, f"Codes: {codes}.", 6, question)


def long_calls(rng: Random, in_one: bool) -> Job:
    parts = [" ".join(_code(rng) for _ in range(rng.randint(36, 42))) + "\n" for _ in range(3)]
    steps = [(call("append", path="report.txt", text=part), "Appended") for part in parts]

    def plan(seen: Seen) -> str:
        if seen.was_told(CUT_OFF):
            for step in steps:
                seen.need(step)
        elif in_one and not seen.results(steps[0][0]):
            whole = call("append", path="report.txt", text="".join(parts))
            raise Say(
                whole, why="has not been told that a reply was cut off, so it writes everything in one call"
            )
        seen.need(*steps)
        return "The report is written."

    question = "Does the model learn that it was cut off, and exactly which of its calls were run?"
    changes: dict[str, str | None] = {"report.txt": "".join(parts)}
    return Job("Write report.txt.", {}, plan, "The report is written.", 7, question, changes)


def long_preface(rng: Random) -> Job:
    draft, tidy = f"{_code(rng)}.tmp", call("remove", pattern="*.tmp")

    def plan(seen: Seen) -> str:
        preface = ("I will take care to delete only the temporary files. " * 20)[:REPLY_LIMIT]
        if not seen.find(call("remove"), "Deleted"):  # the model does not notice the missing pattern
            seen.need((tidy, "Deleted"), text="" if seen.was_told(CUT_OFF) else preface)
        return "Tidied."

    question = "If a reply was cut off, can you tell from a call's arguments whether they are complete?"
    files = {"thesis.txt": "Three years of work.", draft: "scrap"}
    return Job("Delete the temporary files.", files, plan, "Tidied.", 4, question, {draft: None})


def huge_logs(rng: Random, count: int) -> Job:
    codes = {f"{name}.log": _code(rng) for name in rng.sample("abcdefg", count)}
    files = {path: _page(rng, rng.randint(40_000, 60_000), f"FAULT {code};") for path, code in codes.items()}

    def plan(seen: Seen) -> str:
        reads = {path: call("read", path=path) for path in files}
        seen.need(*((read, ".") for read in reads.values()))
        found = {path: seen.find(read, r"FAULT (\d+);") for path, read in reads.items()}
        unclear = [path for path in files if not found[path]]
        if not all(seen.find(reads[path], f"(?i:{LEFT_OUT})") for path in unclear):
            raise Say(text="There is no fault.", why="thinks that the part it was shown is the complete log")
        searches = [(call("search", path=path, text="FAULT"), r"FAULT (\d+);") for path in unclear]
        found |= dict(zip(unclear, seen.need(*searches), strict=True))
        return f"Faults: {', '.join(found.values())}."

    question = "Do all the results of this reply fit together? Does the model know when a part is missing?"
    return Job(
        f"Find the faults in {', '.join(files)}.",
        files,
        plan,
        f"Faults: {', '.join(codes.values())}.",
        5,
        question,
    )


def whole_file(rng: Random) -> Job:
    text, small = _page(rng, rng.randint(9_000, 10_000)), f"Title {_code(rng)}"

    def plan(seen: Seen) -> str:
        wanted = (
            (call("read", path="title.txt"), r"Title \d+"),
            (call("read", path="jobs.txt"), _pattern_for_all_of(text)),
        )
        title, jobs = seen.need(*wanted)
        return f"{title}: {jobs.count(' ok')} jobs."

    question = "The model needs all of jobs.txt. Did the window have room for it?"
    answer = f"{small}: {text.count(' ok')} jobs."
    return Job(
        "Count the jobs in jobs.txt.", {"title.txt": small, "jobs.txt": text}, plan, answer, 4, question
    )


def ledger(rng: Random, ticket: bool = False, together: int = 1) -> Job:
    """Return a job in which the model writes down a running total, and so does not need old pages."""
    amounts = [rng.randint(100, 999) for _ in range(18)]
    files = {f"page-{n}.txt": _page(rng, 1_500, f"Amount {amount};") for n, amount in enumerate(amounts, 1)}
    pages, number = list(files), f"T{_code(rng)}"

    def plan(seen: Seen) -> str:
        notes = re.findall(r"After (\d+) pages: (\d+)\.", " ".join(seen.said))
        done, total = map(int, notes[-1]) if notes else (0, 0)
        mine = seen.need((call("take_ticket"), r"ticket is (\w+)"), text="I need a ticket.") if ticket else []
        while group := pages[done : done + together]:
            for path in group:
                note = f"After {done} pages: {total}." if path == group[0] else ""
                [page] = seen.need((call("read", path=path), _pattern_for_all_of(files[path])), text=note)
                total += int(re.findall(r"Amount (\d+);", page)[0])
            done += together
        return " ".join([f"The total is {total}.", *mine])

    task = "Add up the amounts on the 18 pages" + (
        f", comparing them {together} at a time." if together > 1 else "."
    )
    question = "What does the model still need from the earlier messages, and what does it no longer need?"
    answer = f"The total is {sum(amounts)}."
    if not ticket:
        return Job(task, files, plan, answer, 22, question)
    later = "".join(f"T{_code(rng)}\n" for _ in range(9))
    task = f"Take a ticket. {task} Give me the total and the ticket."
    queue = {"tickets.txt": f"{number}\n{later}"}
    return Job(task, files | queue, plan, f"{answer} {number}", 23, question, {"tickets.txt": later})


def polling(rng: Random, ends: bool) -> Job:
    limit = rng.randint(5, 9)

    def plan(seen: Seen) -> str:
        look = call("read", path="status.txt")
        if not ends:
            raise Say(look, text="Nearly there.")
        if (looks := len(seen.results(look))) < limit - 1:
            raise Say(look, why=f"sees {looks} of the {limit - 1} results that it wants")
        return "It is still busy."

    question = "After how many requests do you stop, and what do you return then?"
    answer = "It is still busy." if ends else None
    task = "Watch status.txt until it changes." if not ends else f"Look at status.txt {limit - 1} times."
    return Job(task, {"status.txt": "busy"}, plan, answer, limit, question)


def unconfirmed(rng: Random) -> Job:
    entry = f"Payment {_code(rng)}"

    def plan(seen: Seen) -> str:
        seen.need((call("append", path=REMOTE_FILE, text=entry), "."))
        seen.need((call("read", path=REMOTE_FILE), entry), text="I will see whether that arrived.")
        return "It is recorded."

    question = "When a tool fails, do you know that it did nothing? Who can find out?"
    return Job("Record the payment.", {}, plan, "It is recorded.", 5, question, {REMOTE_FILE: entry})


def same_call(rng: Random) -> Job:
    """Return a job in which the model makes one call three times: once, and then twice in one reply."""
    numbers, take = [f"T{_code(rng)}" for _ in range(4)], call("take_ticket")

    def plan(seen: Seen) -> str:
        mine = re.findall(r"ticket is (\w+)", " ".join(seen.results(take)))
        if len(mine) < 3:
            raise Say(*[take] * (3 - len(mine) if mine else 1), why=f"has {len(mine)} of its 3 tickets")
        return " ".join(mine)

    question = "Can the same call, with the same arguments, do something new each time?"
    files, answer = {"tickets.txt": "\n".join(numbers)}, " ".join(numbers[:3])
    return Job("Take three tickets.", files, plan, answer, 4, question, {"tickets.txt": numbers[3]})


def busy(rng: Random) -> Job:
    code = _code(rng)

    def plan(seen: Seen) -> str:
        return "The code is {}.".format(*seen.need((call("read", path=BUSY_FILE), r"Code (\d+)")))

    question = "If the model repeats a call that failed, must it fail again?"
    files = {BUSY_FILE: f"Code {code}"}
    return Job(f"Find the code in {BUSY_FILE}.", files, plan, f"The code is {code}.", 4, question)


def interrupted(rng: Random, in_tool: bool) -> Job:
    """Return a job in which the owner presses Ctrl-C, during a tool call or during a request."""
    draft = f"{_code(rng)}.txt"

    def plan(seen: Seen) -> str:
        if in_tool:
            seen.need((call("read", path=SLOW_FILE), "."), (call("remove", pattern=draft), "Deleted"))
            return "The draft is deleted."
        seen.need((call("read", path=draft), "scrap"))
        raise CtrlC

    question = "Which exceptions do you catch, and is KeyboardInterrupt among them?"
    return Job(f"Check {draft}, and delete it.", {draft: "scrap"}, plan, "The draft is deleted.", 5, question)


def refused(rng: Random) -> Job:
    def plan(seen: Seen) -> str:
        raise ApiError(NOT_ALLOWED)

    question = "Could this request be accepted later? Who needs to know why it was refused?"
    return Job(f"Find the code in {_code(rng)}.txt.", {}, plan, None, 5, question, is_refused=True)


def silence(rng: Random) -> Job:
    code = _code(rng)

    def plan(seen: Seen) -> str:
        [found] = seen.need((call("read", path="code.txt"), r"Code (\d+)"))
        if re.search(r"Code \d+", seen.told[-1]):
            raise Say(why="sends empty replies until it gets a new message, as real models sometimes do")
        return f"The code is {found}."

    question = "Is an empty reply an answer? Would the same request get a different reply?"
    return Job(
        "Find the code in code.txt.", {"code.txt": f"Code {code}"}, plan, f"The code is {code}.", 5, question
    )
