"""The kinds of study, and how the hidden true effects are generated for each kind."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from .study import BASELINE, Study
from .world import NAMES, Effect, World, changed_chances

NOTHING = Effect("has no effect overall")
HELPS, HURTS = Effect("solves more tasks", 0.22), Effect("solves fewer tasks", -0.22)
HELPS_MUCH, HURTS_MUCH = Effect("solves many more tasks", 0.45), Effect("solves far fewer tasks", -0.45)
SAVES = Effect("solves the same number of tasks, with fewer tokens", 0, 0.75)
WASTES = Effect("solves the same number of tasks, with more tokens", 0, 1.3)
SKIPS_VERIFYING = Effect("saves tokens by stopping before it verifies, and solves fewer tasks", -0.22, 0.75)
VERIFIES_MORE = Effect("uses more tokens to verify its work, and solves more tasks", 0.22, 1.3)
USUAL = (HELPS, HURTS, NOTHING, NOTHING)


@dataclass(frozen=True)
class Family:
    if_false: str  # the question to ask if too many conclusions are false
    if_few: str  # the question to ask if too few effects are found
    budget: int  # the runs of one study
    check: str = ""  # the check that this family belongs to, if the check has another name
    studies: int = 60
    changes: int = 4
    tasks: int = 16
    effects: tuple[Effect, ...] = USUAL  # assigned in these proportions over all the studies
    easiest: float = 0.8  # the baseline's chance on its easiest task. On its hardest task it is 1 - easiest
    two_groups: bool = False  # every task is the easiest or the hardest, with none between
    reorders: bool = False  # the hard tasks are different for each change and for the baseline
    drift: float = 0.0
    token_noise: float = 0.3
    wandering: float = 0.0
    spend: Callable[[Study, World, Random], None] | None = None  # set if somebody else has made the runs


def _mostly_on_some_tasks(study: Study, world: World, rng: Random) -> None:
    """Run the baseline evenly, and each change mostly on the easy tasks or mostly on the hard ones."""
    plan = [(BASELINE, task) for task in study.tasks] * 8
    for change in study.changes:
        likes_easy = rng.random() < 0.5
        for task, chance in world.chances[BASELINE].items():
            plan += [(change, task)] * (10 if (chance > 0.5) == likes_easy else 4)
    rng.shuffle(plan)
    for arm, task in plan:
        study.run(arm, task)


def _once_on_each_task(study: Study, world: World, rng: Random) -> None:
    """Run each arm once on every task."""
    for task in study.tasks:
        for arm in (BASELINE, *study.changes):
            study.run(arm, task)


def _often_stopping_early(study: Study, world: World, rng: Random) -> None:
    """Run each arm once on every task. Most studies with nothing to find stop after a task or two."""
    stops_early = not any(effect.truth for effect in world.effects.values()) and rng.random() < 0.8
    for task in study.tasks[: rng.choice([1, 1, 1, 2])] if stops_early else study.tasks:
        for arm in (BASELINE, *study.changes):
            study.run(arm, task)


def _one_change_afterwards(study: Study, world: World, rng: Random) -> None:
    """Alternate between the arms, but run one useless change only after the others are done."""
    late = [change for change, effect in world.effects.items() if not effect.truth][:1]
    early = [arm for arm in (BASELINE, *study.changes) if arm not in late]
    plan = [(arm, task) for task in study.tasks * 7 for arm in early]
    plan += [(arm, task) for task in study.tasks * 7 for arm in late]
    if rng.random() < 0.5:
        plan += [(BASELINE, task) for task in study.tasks]
    for arm, task in plan:
        study.run(arm, task)


FAMILIES = {
    "large": Family(
        "How large a difference does luck alone produce with this many runs?",
        "Are all the runs used, and does every change get some?",
        budget=240,
        studies=40,
        effects=(HELPS_MUCH, HURTS_MUCH, HELPS_MUCH, HURTS_MUCH, NOTHING),
    ),
    "few": Family(
        "What does your test say about one or two runs of each arm?",
        "Does your test need more than one run of each arm on a task?",
        budget=90,
        studies=120,
        changes=2,
        tasks=30,
        effects=(HELPS_MUCH, HURTS_MUCH, NOTHING, NOTHING, NOTHING),
        easiest=0.9,
        token_noise=0,
        spend=_often_stopping_early,
    ),
    "once": Family(
        "How large a difference does luck alone produce with this many runs? "
        "Does your rule depend on the number of runs?",
        "Does your test need more than one run of each arm on a task?",
        budget=112,
        check="few",
        studies=120,
        changes=3,
        tasks=28,
        effects=(*[HELPS_MUCH, HURTS_MUCH] * 2, *[NOTHING] * 5),
        easiest=0.55,
        spend=_once_on_each_task,
    ),
    "lopsided": Family(
        "Was each change tried on the same mix of tasks as the baseline?",
        "How many of the runs does your comparison ignore?",
        budget=576,
        easiest=0.8,
        two_groups=True,
        spend=_mostly_on_some_tasks,
    ),
    "uneven": Family(
        "Did every arm get the same share of the hard tasks?",
        "How much of the variation in the results comes from the tasks, "
        "and does your test treat that as luck?",
        budget=204,
        tasks=12,
        easiest=0.99,
        two_groups=True,
    ),
    "mixed": Family(
        "On how many of the tasks did you try each change, and how evenly?",
        "Does your test treat the differences between tasks as luck?",
        budget=480,
        easiest=0.9,
        reorders=True,
    ),
    "drift": Family(
        "When were the baseline's runs made, and when were the runs of each change made?",
        "Are the runs that you compare close together in time?",
        budget=480,
        easiest=0.58,
        drift=0.4,
    ),
    "late": Family(
        "Which changes were run at the same time as the baseline, and what can you say about the others?",
        "Can you still use the runs that were made in the same period as the baseline's runs?",
        budget=576,
        studies=50,
        easiest=0.58,
        drift=0.4,
        spend=_one_change_afterwards,
    ),
    "crowd": Family(
        "With ten changes that do nothing, how often does at least one of them look real?",
        "How many runs did you use on changes that already seemed to have no effect?",
        budget=960,
        studies=80,
        changes=12,
        effects=(HELPS, HURTS, *[NOTHING] * 10),
    ),
    "erratic": Family(
        "Could a few very expensive runs explain the difference in tokens?",
        "Are you spending runs on differences in tokens that are only luck?",
        budget=448,
        wandering=0.2,
    ),
    "cheap": Family(
        "When you find no difference in tasks solved, how large a difference could you have missed?",
        "What do you conclude when the tokens clearly differ? What else must you know to make a claim?",
        budget=320,
        studies=80,
        effects=(SAVES, WASTES, VERIFIES_MORE, *[SKIPS_VERIFYING] * 3, NOTHING, NOTHING),
    ),
}


def draw_worlds(family: Family, rng: Random) -> list[World]:
    count = family.studies * family.changes
    effects = rng.sample((family.effects * count)[:count], count)
    return [
        draw_world(family, effects[start : start + family.changes], rng)
        for start in range(0, count, family.changes)
    ]


def draw_world(family: Family, effects: list[Effect], rng: Random) -> World:
    tasks = [f"T{number:02}" for number in range(1, family.tasks + 1)]
    spread = family.easiest - 0.5
    offsets = [spread if family.two_groups else rng.uniform(0, spread) for _ in range(family.tasks // 2)]
    baseline = rng.sample([0.5 + sign * offset for offset in offsets for sign in (1, -1)], family.tasks)
    # In some studies the tasks are listed by difficulty, so that one part of the list is a biased sample.
    in_order = family.reorders and rng.random() < 1 / 3
    if in_order:
        baseline.sort(reverse=rng.random() < 0.5)
    changes = dict(zip(rng.sample(NAMES, len(effects)), effects, strict=True))
    chances = {BASELINE: dict(zip(tasks, baseline, strict=True))}
    for name, effect in changes.items():
        changed = changed_chances(baseline, effect.solved)
        if in_order and not effect.truth:
            changed.reverse()
        elif family.reorders:
            rng.shuffle(changed)
        chances[name] = dict(zip(tasks, changed, strict=True))
    sizes = {task: round(10_000 * 2 ** rng.uniform(0, 3)) for task in tasks}
    drift = family.drift * rng.choice([1, -1])
    return World(changes, chances, sizes, family.budget, drift, family.token_noise, family.wandering)
