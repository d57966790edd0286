"""Whose files are whose, in downloads that are harder than one folder for each student."""

import os

import pytest

from grader.answers import reference_cell, starter_cell
from grader.classroom.choosing import choose
from grader.classroom.download import open_download
from grader.classroom.identity.roster_file import RosterFile, read_roster
from grader.classroom.sample import filled_notebook
from grader.labs import all_challenges, data_root, every_lab


@pytest.fixture
def read(tmp_path, write, labs):
    """For each row: the marks of its graded answers, as `work` signed them, and its notes."""

    def run(files, roster=None, start="", **options):
        write(tmp_path, {"roster.csv": roster or ""})
        folder = write(tmp_path / "class", files) / start
        listed = roster and read_roster(RosterFile(tmp_path / "roster.csv"))
        with open_download(folder, labs, listed, **options) as (found, *_):
            rows = {}
            for each in found:
                choices = choose(each.files, labs).values()
                run.notes[each.student] = " ".join([*each.notes, *(n for x in choices for n in x.notes)])
                rows[each.student] = "".join(
                    choice.graded.attempt.source[-1] for choice in choices if choice.graded
                )
            return rows

    run.notes = {}
    return run


@pytest.fixture
def work(labs):
    return lambda sign, day=1: f"def {labs[day - 1].function}():\n    return {sign!r}  # {sign}"


def test_one_name_is_one_student_only_across_days(read, work, zipped):
    def moodle(number, sign, day):
        return zipped({f"Jo Doe_{number}_assignsubmission_file/x.py": work(sign, day)})

    assert read({"w/a.zip": moodle(1, "a", 1), "w/b.zip": moodle(2, "b", 2)}, start="w") == {"Jo Doe": "ab"}
    assert read({"w/b.zip": moodle(2, "b", 1)}, start="w") == {"Jo Doe (1)": "a", "Jo Doe (2)": "b"}
    days = {f"d/day {day}/{name}/x.py": work(name[0], day) for day in (1, 2) for name in ("ada", "bo")}
    assert read(days, start="d") == {"ada": "aa", "bo": "bb"}
    loose = {"f/ada_day1.py": work("a"), "f/ada_day2_final.py": work("b", 2), "f/bo.py": work("c")}
    assert read(loose, start="f") == {"ada": "ab", "bo": "c"}


def test_a_students_own_folders_are_no_section(read, work):
    files = {"ada/monday/a.py": work("a"), "ada/tuesday/a.py": work("a"), "bo/old/a.py": work("b")}
    assert read(files | {"cy/day1/x_day1.py": work("c")}) == {"ada": "a", "bo": "b", "cy": "c"}
    assert "may contain several students: monday, tuesday" in read.notes["ada"]
    assert read({}, "id\nada\nbo\ncy\n") == {"ada": "a", "bo": "b", "cy": "c"} and not read.notes["ada"]


def test_a_file_named_after_another_student_blocks_the_match(read, work):
    files = {"2021001/2021002_Bo Doe.py": work("x"), "2021002/Bo Doe with Ada King.py": work("b")}
    found = read(files, "id,name\n2021001,Ada King\n2021002,Bo Doe\n")
    assert found == {"2021001": "", "2021002": "b", "2021001 (unmatched)": "x"}


@pytest.mark.parametrize(
    "names", [("软件_2021_2021001_张三", "软件_2021_2021002_李四"), ("day_1_1001_ada", "day_1_1002_bo")]
)
def test_a_courses_name_and_year_are_not_canvass(read, work, names):
    assert [*read({f"{name}.py": work(sign) for name, sign in zip(names, "ab", strict=True)}).values()] == [
        *"ab"
    ]


def test_canvas_lateness_and_anonymity(read, work):
    files = {"kingada_LATE_11_901_day1.py": work("a"), "LATE_anon_x7Kp2_902_day1.py": work("b")}
    files |= {"anon_Qq1_903_Cy Li day1.py": work("c"), "kingada_LATE_11_904_helper.py": ""}
    roster = 'Student,ID,Section\n"King, Ada",11,A\n"Doe, Bo",12,A\n"Li, Cy",13,A\n'
    assert read(files, roster) == {"King, Ada": "a", "Doe, Bo": "", "Li, Cy": "c", "anon_x7Kp2": "b"}
    assert [name for name, note in read.notes.items() if "late" in note] == ["King, Ada", "anon_x7Kp2"]


def test_blackboards_later_attempt_is_graded_whatever_it_is_called(read, work):
    files = {
        "Lab_one_a_king_attempt_2026-03-01-10-00-00_windows.py": work("x"),
        "Lab_one_a_king_attempt_2026-03-02-09-00-00_new.py": work("a"),
        "Lab_one_a_king_attempt_2026-03-02-09-00-00.txt": "Name: Ada King (a_king)",
        "Lab_one_bo_attempt_2026-03-01-11-00-00.txt": "There are no files.",
    }
    assert read(files) == {"a_king": "a", "bo": ""}


def test_brightspaces_later_attempt_is_graded(read, work):
    files = {
        "41-9 - Ada King - Sep 9, 2026 1105 AM/windows.py": work("x"),
        "41-9 - Ada King - Sep 9, 2026 105 PM/new.py": work("a"),
        "42-9 - Bo Roy-Doe - Oct 1, 2026 1201 AM - new - v2.py": work("b"),
        "42-9 - Bo Roy-Doe - Sep 30, 2026 1159 PM - windows.py": work("x"),
        "index.html": "",
    }
    assert read(files) == {"Ada King": "a", "Bo Roy-Doe": "b"}


def test_gradescopes_export_is_matched_by_its_metadata(read, work):
    submitters = {1: [("Jo Li", "jl2")], 2: [("A. King", "ada"), ("Bo Doe", "bo")], 3: [("Cy Fa", "other")]}
    metadata = "".join(
        f"submission_{number}:\n  :submitters:\n"
        + "".join(f"  - :name: {name}\n    :sid:\n    :email: {user}@example.edu\n" for name, user in own)
        for number, own in submitters.items()
    )
    files = {f"export/submission_{number}/a.py": work(sign) for number, sign in enumerate("jpcx", 1)}
    people = {"ada": "Ada King", "bo": "Bo Doe", "jl1": "Jo Li", "jl2": "Jo Li", "cy": "Cy Fa"}
    roster = "name,email\n" + "".join(f"{name},{user}@example.edu\n" for user, name in people.items())
    found = read(files | {"export/submission_metadata.yml": metadata}, roster)
    assert [*found.values()] == ["p", "p", "", "j", "", "c", "x"]
    assert "other@example.edu is not on the roster" in read.notes["Cy Fa"]
    assert read({}) == {"A. King": "p", "Bo Doe": "p", "Cy Fa": "c", "Jo Li": "j", "submission_4": "x"}
    assert "".join(read({"export/submission_metadata.yml": "[" * 100_000}).values()) == "jpcx"
    assert "the submitter is unknown" in read.notes["submission_1"]


def test_a_loose_file_of_an_unknown_type_reaches_its_student(read, work):
    assert read({"ada.py": work("a"), "bo_day1.pages": "x"}, "id\nada\nbo\n") == {"ada": "a", "bo": ""}
    assert "bo_day1.pages is not a notebook" in read.notes["bo"]


def test_groups(read, work):
    roster = 'Student,ID,Team\n"King, Ada",11,Red\n"Doe, Bo",12,Red\n"Li, Cy",13,Blue\n"Fa, Ed",14,Blue\n'
    canvas = {"c/kingada_11_901_day1.py": work("r"), "c/blue_14_902_day1.py": work("b")}
    assert [*read(canvas, roster, "c").values()] == ["r", "", "", "", "b"]
    assert [*read({}, roster, "c", groups="team").values()] == [*"rrbb"]
    assert "for the group by King, Ada" in read.notes["Doe, Bo"]
    roster = "Identifier,Full name,Group\nParticipant 7,Ada King,Red\nParticipant 8,Bo Doe,Blue\n"
    roster += "Participant 9,Cy Li,Blue\n"
    assert [*read({"m/Blue_7_assignsubmission_file/a.py": work("b")}, roster, "m").values()] == ["", "b", "b"]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ("张三", "李四")),
        ("cp932", ("表太郎", "能登")),
        ("cp850", ("Søren", "Zoë")),
        ("cp866", ("Зоя", "Ян")),
    ],
)
def test_names_in_a_windows_code_page(read, work, zipped, tmp_path, encoding, names):
    stand_ins = [letter * len(name.encode(encoding)) for letter, name in zip("QZ", names, strict=True)]
    data = zipped({f"{name}/a.py": work(sign) for name, sign in zip(stand_ins, "ab", strict=True)})
    for stand_in, name in zip(stand_ins, names, strict=True):
        data = data.replace(f"{stand_in}/a.py".encode(), f"{name}/a.py".encode(encoding))
    wanted = dict(zip(names, "ab", strict=True))
    assert read({"all.zip": data}, "\n".join(["name", *names]), "all.zip", encoding=encoding) == wanted
    assert sorted(read({}, start="all.zip").values()) == [*"ab"]  # whatever is guessed, they stay apart
    assert sorted(read({}, start="all.zip", encoding="ascii").values()) == [*"ab"]


def test_folders_whose_names_cannot_be_decoded_stay_apart(read, work):
    try:
        found = read({os.fsdecode(b"\xff\xfd/a.py"): work("a"), os.fsdecode(b"\xff\xfe/a.py"): work("b")})
    except OSError:
        pytest.skip("This disk takes only UTF-8 names.")
    assert sorted(found.values()) == [*"ab"]


@pytest.mark.exhaustive
def test_challenges_get_rows_and_assignments_only_when_named(course, tmp_path, write, zipped, notebook, lab):
    challenge = next(each for each in all_challenges() if not each.needs_processes)
    clone = {
        f"clone/{path.relative_to(data_root())}": path.read_bytes() for path in challenge.folder.rglob("*.py")
    }
    files = {"ada/x.ipynb": filled_notebook(challenge, reference_cell(challenge)), "ada/y.ipynb": notebook()}
    files |= {"bo/all.zip": zipped(clone), "cy/x.ipynb": filled_notebook(challenge, starter_cell(challenge))}
    write(tmp_path / "class", files)

    def scores(*options):
        assert course("grade", "class", "--out", "out", "--timeout", 120, "--no-sandbox", *options).code == 0
        rows = [line.split(",") for line in (tmp_path / "out/grades.csv").read_text().splitlines()[1:]]
        return {(row[0], row[1]): int(row[2]) / int(row[3]) for row in rows}

    days = {("ada", "1"): 1, ("bo", "1"): 0, ("cy", "1"): 0}
    named = {("ada", challenge.name): 1, ("bo", challenge.name): 0, ("cy", challenge.name): 0}
    assert scores("--day", 1, "--challenge", challenge.name) == days | named
    assert f"Day 1,{challenge.label},Total" in (tmp_path / "out/gradebook.csv").read_text()
    assert challenge.name not in (tmp_path / "out/written.csv").read_text()
    assert all(day.isdecimal() for _, day in scores())
    assert course("nbgrader", "nb", "--challenge", challenge.name).code == 0
    assert [path.name for path in tmp_path.glob("nb/source/*/*")] == [f"{challenge.name}.ipynb"]


@pytest.mark.parametrize("challenge", all_challenges(), ids=lambda lab: lab.name)
def test_a_challenges_notebook_is_taken_for_no_other_lab(tmp_path, write, challenge):
    write(tmp_path, {"ada/x.ipynb": filled_notebook(challenge, reference_cell(challenge))})
    with open_download(tmp_path, every_lab()) as ((ada,), *_):
        choices = choose(ada.files, every_lab())
    assert [key for key, choice in choices.items() if choice.graded or choice.unreadable] == [challenge.key]


ROSTER = "id,name,username\n1,Ada King,ada\n2,Bo Doe,bo\n3,Jo Li,jl1\n4,Jo Li,jl2\n"


@pytest.mark.parametrize(
    ("paths", "roster", "signs"),
    [
        (["CS101/ada.ipynb", "CS101/bo.ipynb"], None, "ab"),
        (["Tue/1001_ada/x.py", "Tue/1002_bo/x.py", "Wed/1003_cy/x.py"], None, "abc"),
        (["cs_2021_1001_day1.py", "cs_2021_1002_day1.py"], None, "ab"),
        (["cs_101_1001_ada.py", "cs_101_1002_bo.py", "se_202_1003_cy.py"], None, "abc"),
        (["Tue/Ada King/x.py", "Wed/Bo Doe/x.py"], ROSTER, "ab--"),
        (["1/Ada King/x.py", "1/Bo Doe/x.py"], ROSTER, "ab--"),
        (["Group A-Ada King_2_assignsubmission_file/x.py"], ROSTER, "a---"),
        (["ada/x.py", "ada_m/x.py"], ROSTER, "a---b"),
        (["Jo Li.py", "Jo Li (1).py"], ROSTER, "----ab"),
    ],
)
def test_two_people_are_never_one(read, work, paths, roster, signs):
    found = read({path: work(sign) for path, sign in zip(paths, "abc", strict=False)}, roster)
    assert "".join(sign or "-" for sign in found.values()) == signs


def test_a_days_script_answers_no_challenge(tmp_path, write):
    write(tmp_path, {"ada/day1.py": "".join(f"def {lab.function}(): return 1\n" for lab in all_challenges())})
    with open_download(tmp_path, every_lab()) as ((ada,), *_):
        choices = choose(ada.files, every_lab())
    assert choices[1].unreadable and not any(choice.graded for choice in choices.values())
