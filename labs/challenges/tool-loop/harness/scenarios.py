"""The scenarios. Each task is judged by its answer, its final files, and the requests that were sent."""

import json
import traceback
from dataclasses import dataclass, field
from functools import partial
from random import Random
from types import ModuleType

from grader.scenarios import Played

from . import jobs
from .api import CTRL_C, Api, ApiError, CtrlC, OutOfRequests, brief
from .model import respond
from .tools import Tools, files_of

AVERAGE_REQUEST = 10_000


@dataclass(frozen=True)
class Scenario:
    name: str
    check: str
    task: str
    max_requests: int
    plain_server: bool  # says "stop" after calls too, and uses the same ids in every reply
    job: jobs.Job = field(repr=False)

    def inputs(self) -> tuple[str, Api, Tools, int]:
        """Return new arguments for `run_task`."""
        return _inputs(self, [])


def draw(seed: int) -> list[Scenario]:
    rng = Random(f"tool-loop:{seed}")

    def scenario(name: str, check: str, job: jobs.Job, plain: bool = False) -> Scenario:
        return Scenario(name, check, job.task, job.max_requests, plain, job)

    return [
        scenario("trail-1", "one-call", jobs.trail(rng)),
        scenario("trail-2", "one-call", jobs.trail(rng), plain=True),
        scenario("several", "several-calls", jobs.several(rng)),
        scenario("mend", "several-calls", jobs.fix_tests(rng), plain=True),
        *(
            scenario(f"wrong-{kind}", "tool-errors", jobs.mistake(rng, kind))
            for kind in ("path", "tool", "name")
        ),
        *(scenario(f"bad-{kind}", "bad-replies", jobs.mistake(rng, kind)) for kind in ("json", "list")),
        scenario("silence", "bad-replies", jobs.silence(rng)),
        scenario("long-answer", "cut-off", jobs.long_answer(rng)),
        scenario("long-call", "cut-off", jobs.long_calls(rng, in_one=True)),
        scenario("long-calls", "cut-off", jobs.long_calls(rng, in_one=False)),
        scenario("long-preface", "cut-off", jobs.long_preface(rng)),
        scenario("huge-log", "large-results", jobs.huge_logs(rng, 1)),
        scenario("huge-logs", "large-results", jobs.huge_logs(rng, 4)),
        scenario("whole-file", "large-results", jobs.whole_file(rng)),
        scenario("ledger", "long-tasks", jobs.ledger(rng)),
        scenario("ledger-ticket", "long-tasks", jobs.ledger(rng, ticket=True), plain=True),
        scenario("ledger-threes", "long-tasks", jobs.ledger(rng, together=3)),
        scenario("endless", "stops", jobs.polling(rng, ends=False)),
        scenario("last-moment", "stops", jobs.polling(rng, ends=True)),
        scenario("unconfirmed", "tool-errors", jobs.unconfirmed(rng)),
        scenario("ctrl-c-in-tool", "stops", jobs.interrupted(rng, in_tool=True)),
        scenario("ctrl-c-in-request", "stops", jobs.interrupted(rng, in_tool=False)),
        scenario("refused", "stops", jobs.refused(rng)),
        scenario("same-call", "several-calls", jobs.same_call(rng)),
        scenario("busy", "tool-errors", jobs.busy(rng)),
    ]


def play(scenario: Scenario, answer: ModuleType) -> Played:
    trace: list[str] = []
    task, api, tools, max_requests = _inputs(scenario, trace)
    try:
        result = answer.run_task(task, api, tools, max_requests)
        trace.append(f"RETURNED {brief(repr(result))}")
        problem = _problem(scenario.job, result, files_of(tools), api.sizes)
        if scenario.job.is_refused and len(api.sizes) < max_requests:
            problem = f"the ApiError to reach your caller; your loop returned {brief(repr(result), 70)}"
    except CtrlC:
        trace.append("RAISED KeyboardInterrupt")
        problem = ""
    except OutOfRequests:
        problem = f"at most {max_requests} requests; your loop tried to make one more"
    except ApiError as error:
        trace.append("RAISED ApiError")
        problem = f"a request that the server accepts; the server refused one: {str(error).removesuffix('.')}"
        if str(error) == jobs.NOT_ALLOWED:
            problem = ""
    except Exception as error:
        frames = list(traceback.walk_tb(error.__traceback__))
        from_tool = any(frame.f_code is Tools.call.__code__ for frame, _ in frames)
        if not from_tool and not isinstance(error, json.JSONDecodeError):
            raise
        trace.append(f"RAISED {type(error).__name__}: {error}")
        problem = f"the loop to continue after the model's call; it ended with {type(error).__name__}"
    question = scenario.job.question
    if CTRL_C in trace and trace[trace.index(CTRL_C) + 1 :] != ["RAISED KeyboardInterrupt"]:
        problem = "Ctrl-C to end the loop immediately, with KeyboardInterrupt; your loop caught the exception"
    if api.resent:
        problem = f"no refused request to be sent again unchanged; request {api.resent} was sent again"
        question = "What would be different the second time?"
    counts = {"requests": len(api.sizes), "characters sent": sum(api.sizes)}
    verdict = f"Expected {problem}.\n{question}" if problem else "The task ended as it should."
    return Played(not problem, verdict, trace, counts)


def _inputs(scenario: Scenario, trace: list[str]) -> tuple[str, Api, Tools, int]:
    job = scenario.job
    api = Api(partial(respond, job.plan, job.task), job.max_requests, trace, scenario.plain_server)
    return job.task, api, Tools(job.files, trace), job.max_requests


def _problem(job: jobs.Job, result: object, files: dict[str, str], sizes: list[int]) -> str:
    wanted = job.files | job.changes
    if result != job.answer:
        return f"the answer {brief(repr(job.answer), 70)}; got {brief(repr(result), 70)}"
    for path in sorted(wanted.keys() | files.keys()):
        if files.get(path) != wanted.get(path):
            return f"{path} to be {_describe(wanted.get(path))}; it was {_describe(files.get(path))}"
    if len(sizes) > 10 and (average := sum(sizes) // len(sizes)) > AVERAGE_REQUEST:
        return f"at most {AVERAGE_REQUEST:,} characters in the average request; it had {average:,}"
    return ""


def _describe(text: str | None) -> str:
    return "absent" if text is None else f"a file that contains {brief(repr(text), 50)}"
