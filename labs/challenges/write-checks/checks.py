"""One check for each family of scenarios."""

from grader.checking import check, win


@check(3, "plainly broken programs are rejected")
def test_basics(seed: int) -> None:
    win("basics", seed)


@check(2, "mistakes with amounts are caught")
def test_cents(seed: int) -> None:
    win("cents", seed)


@check(2, "mistakes in reading the receipts are caught")
def test_receipts(seed: int) -> None:
    win("receipts", seed)


@check(2, "mistakes that only some trips bring out are caught")
def test_coincidences(seed: int) -> None:
    win("coincidences", seed)


@check(2, "a bad line must be refused as the request says")
def test_bad_lines(seed: int) -> None:
    win("bad-lines", seed)


@check(3, "right programs with other output are accepted")
def test_other_behaviour(seed: int) -> None:
    win("other-behaviour", seed)


@check(2, "right programs with other code are accepted")
def test_other_layout(seed: int) -> None:
    win("other-layout", seed)


@check(2, "a program that breaks the rule about settle is rejected")
def test_structure(seed: int) -> None:
    win("structure", seed)


@check(2, "a complaint about that rule says how to mend it")
def test_advice(seed: int) -> None:
    win("advice", seed)
