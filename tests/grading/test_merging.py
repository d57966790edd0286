"""Random edits from several markers, merged in random order, against a plain model of what should happen."""

import csv
import io
import random
import re
from collections import Counter

import pytest

from grader.classroom.choosing import Choice
from grader.classroom.grades import Owners, Work, grade_all, with_marks
from grader.classroom.marking.merge import merge
from grader.classroom.marking.sheet import sheet
from grader.classroom.marks import FILE, as_json, origin_of, stored_edits
from nightrun.core.types import HarnessError

STUDENTS = ("0042", "ada", "bo", "张三")
VALUES = {
    3: ["", "0", "1", "2.5", "3"],
    5: ["", "Good.", 'Say "why",\nand | how.', "Très bien; 好"],
}  # by column


class Model:
    """Each cell has a value, and a number that grows when it changes. A change names the number it saw."""

    def __init__(self):
        self.values = {(student, column): "" for student in STUDENTS for column in VALUES}
        self.numbers, self.merged = Counter(), set()

    def outcome(self, changes):
        """Return the cells' new values, and the students for whom these changes conflict."""
        new, values, conflicts = set(changes) - self.merged, {}, set()
        for cell in {cell for cell, _, _ in new}:
            own = [(number, value) for other, number, value in new if other == cell]
            wanted = {value for _, value in own}
            if all(number != self.numbers[cell] for number, _ in own):  # nobody has seen the present value
                wanted.add(self.values[cell])
            values[cell] = min(wanted)
            if len(wanted) > 1:
                conflicts.add(cell[0])
        return values, conflicts

    def apply(self, changes, values):
        self.merged |= set(changes)
        self.values |= values
        self.numbers.update(values.keys())


@pytest.mark.parametrize("seed", range(10))
def test_no_edit_is_lost_and_every_conflict_is_reported(tmp_path, lab, seed):
    rng, model, seen = random.Random(seed), Model(), Counter()
    works = [Work(x, lab, Choice(written=f"By {x}.\n|a|b|\n|-|-|"), (), (origin_of(x),)) for x in STUDENTS]
    owners, grades, sheets = Owners(works), grade_all(works, {}), {}

    def shown(edits):
        return list(csv.reader(io.StringIO(sheet(with_marks(grades, owners.marks(edits))))))

    for _ in range(25):
        stored = stored_edits(tmp_path)
        for _ in range(rng.randint(1, 2)):  # markers take copies, and change a cell or two
            rows, changes = shown(stored), []
            for cell in rng.sample(list(model.values), rng.randint(1, 2)):
                value = rng.choice([each for each in VALUES[cell[1]] if each != model.values[cell]])
                rows[1 + STUDENTS.index(cell[0])][cell[1]] = value
                changes.append((cell, model.numbers[cell], value))
            with (path := tmp_path / f"{rng.random()}.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, delimiter=rng.choice(",;\t")).writerows([rows[0], *rng.sample(rows[1:], 4)])
            sheets[path] = changes
        given = [rng.choice(list(sheets)[-2:]), *rng.choices(list(sheets), k=rng.randint(0, 2))]
        changes = [change for path in given for change in sheets[path]]
        values, conflicts = model.outcome(changes)
        seen["repeats"] += not model.merged.isdisjoint(changes)
        if conflicts:
            with pytest.raises(HarnessError) as refusal:
                merge(stored, given, owners, tmp_path)
            assert set(re.findall(r"(?m)^(\S+), Day 1 has", str(refusal.value))) == conflicts
            seen["conflicts"] += 1
            continue
        edits, notices = merge(stored, given, owners, tmp_path)
        one_by_one = stored
        if len({cell for cell, _, _ in set(changes)}) == len(set(changes)):
            for path in rng.sample(given, len(given)):
                one_by_one = merge(one_by_one, [path], owners, tmp_path)[0]
            assert shown(one_by_one) == shown(edits)
        replaced = [cell[0] for cell, value in values.items() if model.values[cell] not in ("", value)]
        assert sorted(x.partition(",")[0] for x in notices if "replaced by" in x) == sorted(replaced)
        model.apply(changes, values)
        assert {(row[0], at): row[at] for row in shown(edits)[1:] for at in VALUES} == model.values
        (tmp_path / FILE).write_text(as_json(edits, owners.marks(edits)))
        seen["replaced"] += len(replaced)
    assert min(seen["repeats"], seen["conflicts"], seen["replaced"]) > 0
