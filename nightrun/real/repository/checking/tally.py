"""When a check has failed once: how many more runs settle whether to believe it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    passes: int  # in a row, and it holds
    failures: int  # in all, and it does not


# Running again until a check passes would let through work that is right only now and then.
STRICT = Rule(passes=3, failures=2)  # new work: its own check, and the suite
USUAL = Rule(passes=2, failures=4)  # a check that has passed before, of which a night runs thousands
LENIENT = Rule(passes=1, failures=2)  # an older commit, of which we ask only whether it could pass


@dataclass
class Tally:
    rule: Rule
    failures: int = 1
    passes: int = 0
    in_a_row: int = 0

    def add(self, passed: bool) -> None:
        self.passes += passed
        self.failures += not passed
        self.in_a_row = self.in_a_row + 1 if passed else 0

    @property
    def holds(self) -> bool:
        return self.in_a_row >= self.rule.passes

    @property
    def settled(self) -> bool:
        return self.holds or self.failures >= self.rule.failures

    @property
    def one_from_holding(self) -> bool:
        return self.in_a_row == self.rule.passes - 1

    @property
    def one_from_failing(self) -> bool:
        return self.failures == self.rule.failures - 1
