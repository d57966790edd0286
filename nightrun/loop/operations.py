"""The operations that the loop calls. They stay the same all week, and only the slots change."""

from dataclasses import asdict

from ..core.types import ALL, NOTHING, Action, Outcome, Step, Stop, Verdict, VerifyResult
from ..disk.events import CompactionEvent, RefusalEvent, StepEvent, WindowEvent
from . import progress
from .actions import ToolError, parse_reply
from .run import Run
from .transcript import ASSIGNMENT, clip, context_size, join_context, leave_out_longest


class Operations:
    def __init__(self, run: Run, last_step: int) -> None:
        self._run = run
        self._last_step = last_step
        self._context = self._reply = ""

    def open_window(self) -> str:
        """Begin a window and return its opening."""
        run = self._run
        run.until_window_ends.close()
        progress.open_window(run)
        run.slots.save(run)
        opening = "\n\n".join(filter(None, (run.slots.state(run), run.slots.init(run))))
        run.log.add(WindowEvent(kind="window", number=run.state.windows, opening=opening))
        return opening

    def fit(self, opening: str, transcript: list[str]) -> tuple[str, list[str]]:
        """Return an opening and a transcript that fit in the window."""
        run = self._run
        fitted = run.slots.compaction(run, opening, transcript)
        before, after = context_size(opening, transcript), context_size(*fitted)
        if after < before:
            run.log.add(
                CompactionEvent(kind="compaction", step=run.state.steps + 1, before=before, after=after)
            )
        return fitted

    def build_context(self, opening: str, transcript: list[str]) -> str:
        """Return the one string that the model will see."""
        run = self._run
        run.assigned = feature = run.slots.checklist(run)
        assignment = [ASSIGNMENT.format(feature.id) + feature.description] if feature else []
        return join_context(opening, [*transcript, *assignment])

    def ask(self, context: str) -> str:
        """Return the model's reply. Raise Stop if the run has reached its limit of steps or time."""
        run = self._run
        if run.state.steps >= self._last_step:
            steps = "1 step" if run.settings.max_steps == 1 else f"{run.settings.max_steps} steps"
            raise Stop(Outcome.BUDGET, f"The budget of {steps} is used up.")
        if run.seconds_left() <= 0:
            raise Stop(Outcome.BUDGET, "The time is used up.")
        self._context, self._reply = context, run.model(context)
        return self._reply

    def apply(self, reply: str) -> Step:
        """Run the reply's tool calls. An error becomes output for the model to read."""
        run = self._run
        number, run.results = run.state.steps + 1, []
        try:
            actions = parse_reply(reply)
        except ToolError as error:
            return Step(number, NOTHING, f"error: {error}")
        claim, outputs, done = NOTHING, [], []
        for action in actions:
            call = f"{action.tool} {action.argument}".rstrip()
            try:
                if refusal := run.slots.guard(run, action):
                    run.log.add(RefusalEvent(kind="refusal", step=number, action=call, reason=refusal))
                    outputs.append(f"{call}: refused: {refusal}")
                elif action.tool == "finish":
                    claim = self._claim(action)
                    outputs.append("")
                else:
                    outputs.append(f"{call}: {self._call(action)}")
                    done.append(action)
            except (ToolError, OSError, ValueError) as error:
                outputs.append(f"{call}: error: {str(error).replace(f'{run.work}/', '')}")
        limit = run.settings.results_limit
        run.results = leave_out_longest(outputs, limit) if limit else outputs
        output = "\n".join(filter(None, run.results)) if actions else "No tool was called."
        return Step(number, claim, output, tuple(done))

    def verify(self, step: Step) -> VerifyResult:
        """Return the verdict on the step's claim."""
        run = self._run
        if objection := run.slots.inspect(run):
            return VerifyResult(Verdict.FAILED, objection)
        if step.feature == NOTHING:
            return VerifyResult(Verdict.NOT_VERIFIED)
        return run.slots.gate(run, step.feature)

    def record(self, step: Step, result: VerifyResult) -> str:
        """Record the step in the state and the event log, and return the observation for the model."""
        run = self._run
        progress.take_step(run, step, result)
        observation = self._cap(result.reason, step.output, result.log_tail)
        event = StepEvent(
            kind="step",
            number=step.number,
            window=run.state.windows,
            context=self._context,
            reply=self._reply,
            actions=[asdict(action) for action in step.actions],
            feature=step.feature,
            verdict=result.verdict,
            reason=result.reason,
            observation=observation,
            code=run.product.fingerprint(),
        )
        run.log.add(event)
        if result.verdict is Verdict.PASSED:
            if step.feature == ALL:
                raise Stop(Outcome.DONE, "The model says that the job is complete.")
            run.slots.commit(run, step.feature, result)
        notice = run.slots.stall(run, step, result)
        run.slots.save(run)
        return self._cap(run.slots.recall(run), notice, observation)

    def _call(self, action: Action) -> str:
        tools = self._run.slots.tools
        if action.tool not in tools:
            raise ToolError(f"There is no such tool. Use one of: {', '.join(tools)}, finish.")
        return tools[action.tool](self._run, action)

    def _claim(self, action: Action) -> str:
        assigned = self._run.assigned
        if assigned and action.argument not in ("", assigned.id):
            raise ToolError(f"One feature at a time: only {assigned.id} can be finished now.")
        claim = assigned.id if assigned else action.argument
        if claim != ALL and all(feature.id != claim for feature in self._run.state.features):
            raise ToolError(f"Name a feature from the list, or {ALL}.")
        return claim

    def _cap(self, *parts: str) -> str:
        settings = self._run.settings
        return clip("\n".join(filter(None, parts)), settings.observation_limit + settings.results_limit)
