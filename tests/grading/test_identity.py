"""Generated classes in every layout: no mark reaches the wrong row, and every clear submission is matched.

Each submission holds an answer with a score of its own, so a row's score says whose work it got.
NIGHTRUN_CLASSES sets how many classes of each layout are drawn.
"""

import csv
import io
import itertools
import os
import random
import unicodedata
from dataclasses import dataclass

import pytest

from course.commands import grade
from grader.answers import reference_cell
from grader.checks import run_checks
from grader.classroom.batch import Answer
from grader.mutants import apply_mutant, list_mutants
from grader.running.runner import Runner

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("NIGHTRUN_CLASSES", "3")))
SIZE = 7  # submissions in a class
LATIN = (
    ["Ada", "Bo", "Zoë", "Jo", "Ana María", "Li", "Kofi", "Sum"],
    ["King", "Doe", "Müller", "O'Neil", "Day", "Wen", "Green", "Roy-Singh"],
)
CHINESE = (["三", "四", "三丰", "小明", "芳", "伟"], ["张", "李", "王", "陈"])


@dataclass
class Person:
    first: str
    last: str
    number: str  # the school's
    platform: int  # Canvas's id, or Moodle's participant number
    user: str
    listed: bool = True
    work: str = ""
    score: int = 0

    @property
    def name(self):
        return self.last + self.first if self.last in CHINESE[1] else f"{self.first} {self.last}"

    @property
    def slug(self):
        plain = unicodedata.normalize("NFKD", self.last + self.first).lower()
        return "".join(filter(str.isalpha, plain))


@pytest.fixture(scope="module")
def answers(lab):
    """Real reports, on answers with one or two mistakes, by score."""
    names, found = [mutant.name for mutant in list_mutants(lab)], {}
    with Runner() as runner:
        for mistakes in [(), *zip(names), *itertools.combinations(names, 2)]:
            source = reference_cell(lab)
            for name in mistakes:
                source = source and apply_mutant(lab, name, source)
            if source and (report := run_checks(lab, source, timeout=120, runner=runner)).score:
                found.setdefault(report.score, (source, report))
            if len(found) == SIZE:
                return found
    pytest.fail(f"Only these scores: {list(found)}")


def draw(rng, answers):
    """Five listed who hand in and two who do not, then two strangers. Names and numbers collide."""
    firsts, lasts = rng.choice([LATIN, LATIN, CHINESE])
    names = rng.sample(list(itertools.product(firsts, lasts)), 9)
    numbers = rng.sample(rng.choice([range(1, 30), range(2021001, 2021030), range(1001, 1030)]), 9)
    # The platform's ids are the school's too, but other people's.
    platform = numbers[1:] + numbers[:1]
    people = [
        Person(*name, str(number), own, f"u{rng.choice('abc')}{at}", listed=at < 7)
        for at, (name, number, own) in enumerate(zip(names, numbers, platform, strict=True))
    ]
    for copy, original in ((1, rng.choice([0, 5, None])), (7, rng.choice([2, 6, None]))):
        if original is not None:
            people[copy].first, people[copy].last = people[original].first, people[original].last
    for person, score in zip([*people[:5], *people[7:]], rng.sample(list(answers), SIZE), strict=True):
        person.work, person.score = answers[score][0], score
    rng.shuffle(people)
    return people


def plain_roster(rng, people):
    headings = rng.choice([("id", "name", "email"), ("学号", "姓名", "邮箱")])
    rows = [[x.number, x.name, f"{x.user}@example.edu"] for x in people]
    return [["Class list"], headings, *rows, ["Total", "", ""]][rng.randrange(2) :]


def canvas_roster(rng, people):
    header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    rows = [[f"{x.last}, {x.first}", x.platform, x.number, x.user, "A"] for x in people]
    return [header, ["    Points Possible", "", "", "", ""], *rows]


def worksheet(rng, people):
    rows = [[f"Participant {x.platform}", x.name, f"{x.user}@example.edu", "", "29.00"] for x in people]
    return [["Identifier", "Full name", "Email address", "Grade", "Maximum Grade"], *rows]


def blackboard_roster(rng, people):
    return [["Last Name", "First Name", "Username"], *([x.last, x.first, x.user] for x in people)]


def brightspace_roster(rng, people):
    header = ["OrgDefinedId", "Username", "Last Name", "First Name", "End-of-Line Indicator"]
    return [header, *([f"#{x.number}", f"#{x.user}", x.last, x.first, "#"] for x in people)]


def compound(rng):
    order, glue = rng.choice([1, -1]), rng.choice(["_", "-", " ", "+", " - ", ""])
    prefix, ending = (
        rng.choice(["", "cs101_", "course_2021_", "hw1 "]),
        rng.choice([".py", "/day1.py", "_day1.py"]),
    )
    return lambda x, at: prefix + glue.join([x.number, x.name][::order]) + ending


def moodle(x, at):
    return f"{x.name}_{x.platform}_assignsubmission_file/day1.py"


def canvas(x, at):
    return f"{x.slug}_{'LATE_' * (at == 2)}{x.platform}_{9000 + at}_day1.py"


# How a submission is named, the roster, and whether the name says more than what the person is called.
LAYOUTS = {
    "numbers": (lambda rng: lambda x, at: f"{x.number}/day1.py", plain_roster, True),
    "usernames": (lambda rng: lambda x, at: f"homework 1/{x.user}_day1.py", plain_roster, True),
    "compound": (compound, plain_roster, True),
    "sections": (
        lambda rng: lambda x, at: f"CS/{'AB'[at % 2]}-Mon/{x.number}_{x.name}/a.py",
        plain_roster,
        True,
    ),
    "names in sections": (lambda rng: lambda x, at: f"section {at}/{x.name}/day1.py", plain_roster, False),
    "nbgrader": (lambda rng: lambda x, at: f"submitted/{x.user}/day-01-two-windows/a.py", plain_roster, True),
    "canvas": (lambda rng: canvas, canvas_roster, True),
    "canvas, school's roster": (lambda rng: canvas, plain_roster, False),
    "moodle": (lambda rng: moodle, worksheet, True),
    "moodle, school's roster": (lambda rng: moodle, plain_roster, False),
    "moodle, anonymous": (
        lambda rng: lambda x, at: f"Participant_{x.platform}_assignsubmission_file/day1.py",
        worksheet,
        True,
    ),
    "blackboard": (
        lambda rng: lambda x, at: f"Day_1_{x.user}_attempt_2026-03-01-10-00-0{at}_day1.py",
        blackboard_roster,
        True,
    ),
    "brightspace": (
        lambda rng: lambda x, at: f"{x.platform}-77 - {x.name} - Sep 9, 2026 10{at} {'AP'[at % 2]}M/day1.py",
        brightspace_roster,
        False,
    ),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.exhaustive_except("usernames-0", "canvas-0", "moodle-0", "blackboard-0", "brightspace-0")
def test_every_mark_reaches_its_own_row_or_none(
    course, tmp_path, write, zipped, rows, lab, answers, monkeypatch, layout, seed
):
    reports = {Answer(lab, source): report for source, report in answers.values()}
    monkeypatch.setattr(grade, "check_all", lambda wanted, *_: {each: reports[each] for each in wanted})
    rng = random.Random(f"{layout} {seed}")
    naming, listing, identifies = LAYOUTS[layout]
    people, path = draw(rng, answers), naming(rng)
    listed = [x for x in people if x.listed]
    if not identifies:
        # A stranger who has only the name of an absent student cannot be told from them by anybody.
        for x in people:
            if not x.listed and [y.work for y in listed if y.name == x.name] == [""]:
                x.work = ""
    files = {path(x, at): x.work for at, x in enumerate(people) if x.work}
    table = io.StringIO()
    csv.writer(table, delimiter=rng.choice(",;\t")).writerows(listing(rng, listed))
    write(tmp_path, {"roster.csv": table.getvalue(), "class.zip": zipped(files)})
    write(tmp_path / "class", files)
    command = ("grade", rng.choice(["class", "class.zip"]), "--day", 1, "--no-sandbox", "--out")
    scores = sorted(x.score for x in people if x.work)

    result = course(*command, "out", "--roster", "roster.csv")
    assert result.code == 0, result.err
    found = list(rows(tmp_path / "out").values())
    own, others = found[: len(listed)], found[len(listed) :]
    for x, row in zip(listed, own, strict=True):
        namesakes = [y for y in people if y.name == x.name and (y.listed or y.work)]
        certain = identifies or len(namesakes) == 1
        assert int(row["score"]) == (x.score if certain else 0), (x.name, x.number, list(files), found)
    assert sorted(int(row["score"]) for row in found if row["status"] != "missing") == scores
    assert all(row["notes"] and row["status"] == "graded" for row in others)
    with (tmp_path / "out" / "gradebook.csv").open(encoding="utf-8-sig") as file:
        final = list(csv.DictReader(file))[-len(listed) :]
    assert [row.get("Day 1", row.get("Day 1 Points Grade")) for row in final] == [
        "" if row["status"] == "missing" else row["score"] for row in own
    ]

    assert (
        course(*command, "alone").code == 0
    )  # without a roster, too, nobody's work is merged with another's
    assert sorted(int(row["score"]) for row in rows(tmp_path / "alone").values()) == scores, list(files)
