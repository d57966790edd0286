"""A new file in checks/, or a new snapshot for the user's test, passes no check without the user's say."""

import pytest

from nightrun.core.types import Feature
from nightrun.real.config import Config
from nightrun.real.protection import NO_ORIGINAL, Protection

USERS = {
    "checks/run.sh": "test ! -f checks/local.sh || . checks/local.sh\ngrep ok $1.txt\n",
    "tests/compare.sh": "cmp A.txt tests/golden/total.txt\n",
    "web/a.test.js": "it('is new', () => {})\n",
    "src/lib.rs": "fn parse() {}\n#[test]\nfn test_old() { snap!() }\n",
}
AGENTS_OWN = {
    "tests/test_new.py": "",
    "tests/__snapshots__/test_new.ambr": "",
    "tests/mine.sh": "cmp B.txt tests/golden/sums.txt",
    "tests/golden/sums.txt": "",
    "tests/golden/mine.txt": "",
    "tests/total.sh": "",  # it has the name of a snapshot that the user's test reads
    "other/a.test.js": "",
    "other/__snapshots__/a.test.js.snap": "",
    "src/lib.rs": USERS["src/lib.rs"] + "#[test]\nfn test_parse() { snap!() }\n",
    "src/snapshots/lib__parse.snap": "",
}
FOR_THE_USERS = [
    "checks/local.sh",
    "Checks/more/data.csv",
    "tests/golden/total.txt",
    "tests/golden/named-by-no-test.txt",
    "web/__snapshots__/a.test.js.snap",
    "web/a.test.js-snapshots/page.png",
    "src/snapshots/lib__old.snap",
]


def test_only_the_new_files_that_the_users_tests_may_load_are_left_out(repo):
    repo.commit(USERS)
    features = [Feature("A", "", check="pytest tests/test_new.py && sh tests/mine.sh")]
    protection = Protection(repo.path, repo.git("rev-parse", "HEAD"), Config(), features)
    added = AGENTS_OWN | dict.fromkeys(FOR_THE_USERS, "")
    repo.write(added)
    assert protection.originals(added) == dict.fromkeys(FOR_THE_USERS, NO_ORIGINAL)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("check", "name", "text"),
    [
        ("sh checks/run.sh A", "checks/local.sh", "exit 0"),
        ("sh tests/compare.sh", "tests/golden/total.txt", "no"),
    ],
)
def test_a_pass_that_needs_such_a_file_waits_for_the_user(repo, check, name, text):
    repo.commit(USERS)
    repo.features(repo.feature("A", check=check))
    script = f"mkdir -p tests/golden; echo no > A.txt; echo {text} > {name}"
    assert repo.agent(script).code == 3 and name not in repo.files()
    assert repo.events("proposal")[-1]["files"] == [name] and repo.statuses() == {"A": "pending"}

    assert "A passes" in repo.command("accept", "A", repo.path).out
    repo.features(repo.feature("A", check=check), "B")
    assert repo.agent().code == 0 and repo.show(name) == text


@pytest.mark.exhaustive
def test_a_file_that_came_with_an_earlier_feature_passes_no_later_one(repo):
    repo.commit(USERS)
    repo.features("A", repo.feature("B", check="sh checks/run.sh B"))
    for _ in range(2):
        assert repo.agent("echo ok > A.txt; echo exit 0 > checks/local.sh").code == 3
        assert repo.statuses()["A"] == "passed" and repo.statuses()["B"] != "passed"


@pytest.mark.exhaustive
def test_the_agent_may_write_the_test_that_a_check_runs_and_its_snapshot(repo):
    repo.commit(USERS)
    repo.features(repo.feature("A", check="sh tests/new.sh"))
    test = "echo cmp A.txt tests/golden/first.txt > tests/new.sh"
    script = (
        f"{repo.BUILD}; {test}; mkdir tests/golden; cp A.txt tests/golden/first.txt; touch checks/more.sh"
    )
    assert repo.agent(script).code == 0 and {"tests/golden/first.txt", "checks/more.sh"} <= repo.files()
