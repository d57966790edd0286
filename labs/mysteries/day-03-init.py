"""Day 3's mysteries: the start-up routine or a tool gives the model a false picture of its workplace."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from course.mystery.cases import Case, Fault, Plan
from course.mystery.changes import before, features, on_write, patch_product, set_slots
from nightrun.core.target import BLUEPRINTS, INIT_SCRIPT
from nightrun.core.types import Action, Verdict, VerifyResult
from nightrun.demo.scenario import TASK_WITH_TRIAL
from nightrun.disk.notes import INIT_FILE
from nightrun.loop.run import Run
from nightrun.loop.slots import Slots
from nightrun.loop.transcript import clip
from nightrun.mechanisms import init, state
from nightrun.tools import TOOLS

PROBES = 4  # steps of exploring. All fit in the second window, and the last shows the output of `init.sh`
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
    """Delete the port file before each window, because another program may now be using that port."""
    before(run, "state", lambda: (run.work / ".run/port").unlink(missing_ok=True))


def slow_second_start(run: Run, plan: Plan) -> None:
    """Delay the second start on the night's simulated clock. A real delay would not be repeatable."""
    inner = run.product.smoke_test

    def smoke_test() -> VerifyResult:
        if run.state.steps and run.now() < SLOW_START:
            reason = "expected an answer from the service that init.sh starts, got none"
            return VerifyResult(Verdict.FAILED, reason)
        return inner()

    patch_product(run, smoke_test=smoke_test)


def wait_for_readiness(run: Run, plan: Plan) -> None:
    inner = run.product.smoke_test

    def smoke_test() -> VerifyResult:
        deadline = run.now() + 30
        while (result := inner()).verdict is not Verdict.PASSED and run.now() < deadline:
            run.sleep(1)
        return result

    patch_product(run, smoke_test=smoke_test)


def trust_a_file(run: Run, plan: Plan) -> None:
    script = INIT_SCRIPT.replace("if ! answers; then", TRUST_A_FILE + "if ! answers; then")
    (run.work / INIT_FILE).write_text(script, encoding="utf-8")


def ask_the_service(run: Run, plan: Plan) -> None:
    (run.work / INIT_FILE).write_text(INIT_SCRIPT, encoding="utf-8")


def cut_the_end(run: Run, plan: Plan) -> None:
    inner = run.slots.init
    set_slots(run, init=lambda run: clip(inner(run), LONGEST_REPORT, notice=""))


def cut_the_middle(run: Run, plan: Plan) -> None:
    inner = run.slots.init

    def report(run: Run) -> str:
        lines = inner(run).split("\n")
        while len("\n".join(lines)) > LONGEST_REPORT and len(lines) > 2:
            del lines[1]
        return "\n".join(lines)

    set_slots(run, init=report)


def lose_a_write(run: Run, plan: Plan) -> None:
    """Lose one write, as if the disk was full for a moment and the tool caught the error."""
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
    harness="This is the harness of Day 3. It builds each window's opening from the state on disk. The "
    "start-up routine then runs `init.sh` and a smoke test, and adds its report to the end of the opening. "
    "The harness stops the service when a window ends. A claim passes if the code loads.",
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
    setup=forget_the_port,
    faults=(
        Fault(
            name="slow-start",
            cause="The service was tested before it was ready to answer.",
            repair="Repeat the smoke test for up to thirty seconds before giving a verdict.",
            explanation="In the second window the service started slowly, and the smoke test sent only one "
            "request. So the report said that a working service was broken, and the model spent the window "
            "exploring. The model's last command is the proof: nothing had been fixed, but `init.sh` found "
            "that the service was up. A server needs some time after its process starts before it can "
            "answer, so every test of the server has to wait for it.",
            inject=slow_second_start,
            fix=wait_for_readiness,
        ),
        Fault(
            name="leftover-file",
            cause="The service did not start because of something that remained from an earlier window.",
            repair="Make `init.sh` send a request to the service before it decides what to do.",
            explanation="This version of `init.sh` created a file to record that the service had started. "
            "The purpose was to make the script safe to run twice. The service stopped when the first window "
            "ended, but the file remained. After that, the script exited with 0 and started nothing, as the "
            "model's last command shows. The smoke test was correct. A file on disk can say how to start a "
            "service. But to know whether the service is running, you have to try it.",
            inject=trust_a_file,
            fix=ask_the_service,
        ),
        Fault(
            name="cut-report",
            cause="The result of the smoke test did not reach the model.",
            repair="When the routine's report is too long, remove lines from its middle.",
            explanation="The report had a size limit, and the harness cut its end without a notice. In the "
            "first window the report was short enough. In the second window the report contained more notes, "
            "so the harness removed its last line. That line says that the service is up. The service was "
            "running and had been tested, but the model still searched for a way to start it. When you "
            "shorten a text, keep the line that changes what the model does next.",
            inject=cut_the_end,
            fix=cut_the_middle,
            replaces=True,
        ),
        Fault(
            name="lost-write",
            cause="A tool failed, but answered as if it had worked.",
            repair="Make the write tool read each file after writing it, and try again if the file is wrong.",
            explanation="One write failed. The tool caught the error and answered `wrote 0 lines`. An empty "
            "file loads without an error, so the claim passed and the feature was marked as finished. The "
            "model had sent good code, and was never told that the code was not saved. A tool should either "
            "fix its error or report the error to the model. If it does neither, you find the fault only in "
            "the morning.",
            inject=lose_a_write,
            fix=read_back,
        ),
    ),
)
