"""Day 3's mysteries: the start-up routine or a tool gives the model a false picture of its workplace."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from course.mystery.cases import Case, Fault, Plan
from course.mystery.changes import before, features, fill, on_write, refit
from nightrun.core.target import BLUEPRINTS, INIT_SCRIPT
from nightrun.core.types import Action, Verdict, VerifyResult
from nightrun.demo.scenario import TASK_WITH_TRIAL
from nightrun.disk.notes import INIT_FILE
from nightrun.loop.run import Run
from nightrun.loop.slots import Slots
from nightrun.loop.transcript import clip
from nightrun.mechanisms import init, state
from nightrun.tools import TOOLS

PROBES = 4  # the second window has room for all of them, and the last one shows what `init.sh` says
LONGEST_REPORT = 270
SLOW_START = 5  # seconds
TRUST_A_FILE = """\
if [ -e .run/started ]; then echo "notekeeper: already started, nothing to do"; exit 0; fi
mkdir -p .run && touch .run/started
"""


def plan(rng: Random) -> Plan:
    window = rng.randint(4, 6)
    steps = window + PROBES
    return Plan(features(rng, steps), window, steps, at=rng.randint(1, steps - 2))


def forget_the_port(run: Run, plan: Plan) -> None:
    """The last window's service is gone, and its port may be another program's by now."""
    before(run, "state", lambda: (run.work / ".run/port").unlink(missing_ok=True))


def slow_second_start(run: Run, plan: Plan) -> None:
    """The delay is on the night's clock, since a real race would not repeat."""
    inner = run.product.smoke_test

    def smoke_test() -> VerifyResult:
        if run.state.steps and run.now() < SLOW_START:
            reason = "expected an answer from the service that init.sh starts, got none"
            return VerifyResult(Verdict.FAILED, reason)
        return inner()

    refit(run, smoke_test=smoke_test)


def wait_for_readiness(run: Run, plan: Plan) -> None:
    inner = run.product.smoke_test

    def smoke_test() -> VerifyResult:
        deadline = run.now() + 30
        while (result := inner()).verdict is not Verdict.PASSED and run.now() < deadline:
            run.sleep(1)
        return result

    refit(run, smoke_test=smoke_test)


def trust_a_file(run: Run, plan: Plan) -> None:
    script = INIT_SCRIPT.replace("if ! answers; then", TRUST_A_FILE + "if ! answers; then")
    (run.work / INIT_FILE).write_text(script, encoding="utf-8")


def ask_the_service(run: Run, plan: Plan) -> None:
    (run.work / INIT_FILE).write_text(INIT_SCRIPT, encoding="utf-8")


def cut_the_end(run: Run, plan: Plan) -> None:
    inner = run.slots.init
    fill(run, init=lambda run: clip(inner(run), LONGEST_REPORT, notice=""))


def cut_the_middle(run: Run, plan: Plan) -> None:
    inner = run.slots.init

    def report(run: Run) -> str:
        lines = inner(run).split("\n")
        while len("\n".join(lines)) > LONGEST_REPORT and len(lines) > 2:
            del lines[1]
        return "\n".join(lines)

    fill(run, init=report)


def lose_a_write(run: Run, plan: Plan) -> None:
    """The disk is full for a moment, and the tool catches the error."""
    inner, lost = run.slots.tools["write"], set()

    def write(action: Action, carry_out: Callable[[], str]) -> str:
        if action.argument != BLUEPRINTS[plan.features[plan.at]].path or action in lost:
            return carry_out()
        lost.add(action)
        return inner(run, replace(action, blocks=("",)))

    on_write(run, write)


def read_back(run: Run, plan: Plan) -> None:
    def write(action: Action, carry_out: Callable[[], str]) -> str:
        answer = carry_out()
        arrived = (run.work / action.argument).read_text(encoding="utf-8") == action.blocks[0]
        return answer if arrived else carry_out()

    on_write(run, write)


CASE = Case(
    harness="The harness is Day 3's. Each window opens from the state on disk, and ends its opening with "
    "the report of the start-up routine, which runs `init.sh` and a smoke test. The service is stopped when "
    "a window ends. A claim passes if the code loads.",
    slots=Slots(
        state=state.open_from_disk,
        init=init.start_up,
        tools=TOOLS,
        load=state.load,
        save=state.save,
        commit=state.note_progress,
    ),
    task=TASK_WITH_TRIAL,
    plan=plan,
    scene=forget_the_port,
    faults=(
        Fault(
            name="slow-start",
            cause="The service was tested before it was ready to answer.",
            repair="Repeat the smoke test for up to thirty seconds before giving a verdict.",
            explanation="The second start was slow, and the smoke test asked only once. So the report called "
            "a healthy service broken, and the model spent the window on probes. The proof is its last "
            "probe: nothing had been mended, and `init.sh` found the service up. A process that has been "
            "launched is not yet a service that answers, and every test of it has to allow for that.",
            plant=slow_second_start,
            mend=wait_for_readiness,
        ),
        Fault(
            name="leftover-file",
            cause="Something left by an earlier window kept the service from being started.",
            repair="Have `init.sh` decide what to do by sending the service a request.",
            explanation='To be safe to run twice, this `init.sh` left a file that meant "already started". '
            "The service ended with the first window, and the file did not. From then on the script "
            "exited with 0 and started nothing, as the model's last probe shows. The smoke test was right. "
            "How to start a service belongs on disk, but whether it runs can only be found out by trying.",
            plant=trust_a_file,
            mend=ask_the_service,
        ),
        Fault(
            name="cut-report",
            cause="The result of the smoke test did not reach the model.",
            repair="When the routine's report is too long, take lines out of its middle.",
            explanation="The report had a size limit, and was cut at the end with no notice. In the first "
            "window it fitted. By the second it held more notes, and the cut took its last line, the one "
            "that says that the service is up. The service was running and had been tested, and the model "
            "went looking for it. A limit has to spare the line that changes what the model does next.",
            plant=cut_the_end,
            mend=cut_the_middle,
            replaces=True,
        ),
        Fault(
            name="lost-write",
            cause="A tool failed, and answered as if it had worked.",
            repair="Have the write tool read each file back, and try again if it differs.",
            explanation="One write failed, and the tool caught the error and answered `wrote 0 lines`. An "
            "empty file loads, so the claim passed and the feature was marked as finished. The model sent "
            "good code and was never told that it had not arrived. A tool should mend its error or give it "
            "back to the model. If it does neither, the fault is found only in the morning.",
            plant=lose_a_write,
            mend=read_back,
        ),
    ),
)
