"""Sends the experiments' questions to a real model. Each reply is saved immediately, so a run can resume."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from nightrun.core.types import HarnessError, ModelError, Stop, TransientError
from nightrun.disk.writing import write_atomically
from nightrun.real.providers.chat import CUT_OFF, Completion, PromptTooLong, Provider, Request, Turn

from .experiments import EXPERIMENTS, Question, answer_in
from .trials import Prompt, Reply, Trial, header_line, read_trials

PREPARATION = "preparation"  # the arm name of a preparation trial, whose reply is used to build the arms
REASONING_TOKENS = 8000  # the limit on a reply, for a model that reasons before it answers
RETRY_WAITS = (2, 4, 8)  # seconds
LONGEST_WAIT = 120  # seconds. If a server asks for more, the run stops and can be resumed later

Ask = Callable[[Prompt], Reply]
Key = tuple[str, int]  # an arm and a seed


def count_requests(names: Sequence[str], runs: int) -> int:
    """Return how many requests the named experiments make, with `runs` trials in each arm."""
    arms = sum(len(EXPERIMENTS[name].arms) for name in names)
    preparations = sum(1 for name in names if EXPERIMENTS[name].preparation)
    return runs * (arms + preparations)


def measure(names: Sequence[str], seeds: Sequence[int], ask: Ask, file: Path) -> Iterator[Trial]:
    """Yield every trial of the named experiments. A question is asked only if `file` has no reply."""
    saved = {(trial.experiment, trial.arm, trial.seed): trial for trial in read_trials(file)}

    def answer(name: str, questions: Mapping[Key, Question]) -> Iterator[Trial]:
        # Sorting puts prompts with the same prefix next to each other, so that a server can reuse its cache.
        for (arm, seed), question in sorted(questions.items(), key=lambda item: _text_of(item[1].prompt)):
            earlier = saved.get((name, arm, seed))
            if earlier and earlier.prompt == question.prompt:
                yield Trial(name, arm, seed, question.prompt, earlier.reply, question.counts(earlier.reply))
                continue
            reply = ask(question.prompt)
            trial = Trial(name, arm, seed, question.prompt, reply, question.counts(reply))
            with file.open("a", encoding="utf-8") as output:
                output.write(trial.to_line())
            yield trial

    for name in names:
        experiment = EXPERIMENTS[name]
        prepared = dict.fromkeys(seeds, "")
        if experiment.preparation:
            for trial in answer(name, {(PREPARATION, seed): experiment.preparation(seed) for seed in seeds}):
                prepared[trial.seed] = answer_in(trial.reply)
                yield trial
        keys = [(arm, seed) for arm in experiment.arms for seed in seeds]
        yield from answer(
            name, {(arm, seed): experiment.question(arm, seed, prepared[seed]) for arm, seed in keys}
        )


def _text_of(prompt: Prompt) -> tuple[str, str]:
    return prompt.system, prompt.user


@contextmanager
def open_run(file: Path, model: str) -> Iterator[None]:
    """Prepare `file` for more trials, and lock it against a second run until the block ends."""
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(file.with_name(f".{file.name}.lock"), timeout=0).acquire()
    except Timeout as error:
        raise HarnessError(f"Another `course measure` is writing to {file}. Wait for it to end.") from error
    with lock:
        trials = read_trials(file) if file.exists() else []
        # Writing the file again drops a last line that was interrupted.
        write_atomically(file, header_line(model) + "".join(trial.to_line() for trial in trials))
        yield


class ModelClient:
    """Sends prompts to a provider. Raises HarnessError when the provider gives no reply."""

    def __init__(self, provider: Provider, sleep: Callable[[float], None] = time.sleep) -> None:
        self._provider = provider
        self._sleep = sleep
        self._uses_reasoning = False  # whether the model has used up a reply's limit on reasoning

    def __call__(self, prompt: Prompt) -> Reply:
        limit = REASONING_TOKENS if self._uses_reasoning else prompt.reply_tokens
        completion = self._complete(Request(prompt.system, [Turn("user", prompt.user)], prompt.tools, limit))
        calls = [{"name": call.name, "arguments": call.arguments} for call in completion.calls]
        reply = Reply(
            completion.text, calls, completion.unfinished, completion.input_tokens, completion.output_tokens
        )
        has_reasoned = completion.original is not None or not (answer_in(reply) or calls)
        if reply.unfinished == CUT_OFF and has_reasoned and not self._uses_reasoning:
            self._uses_reasoning = True
            return self(prompt)
        return reply

    def _complete(self, request: Request) -> Completion:
        """Send one request, and retry it after a transient error."""
        waits = iter(RETRY_WAITS)
        while True:
            try:
                return self._provider.complete(request)
            except (ModelError, PromptTooLong, Stop) as error:
                wait = next(waits, None)
                if not isinstance(error, TransientError) or wait is None or error.retry_after > LONGEST_WAIT:
                    # The providers' advice names an option that only a night has.
                    reason = str(error).replace(
                        "add --tool-format plain", "run the other experiments by name"
                    )
                    raise HarnessError(
                        f"{reason}\nThe replies so far are saved. Run the same command again to continue."
                    ) from error
                self._sleep(max(wait, error.retry_after))
