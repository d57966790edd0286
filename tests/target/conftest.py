import pytest

from nightrun.core.target import BLUEPRINTS, Notekeeper, seed, solution
from nightrun.core.types import CheckFailed


class Bench(Notekeeper):
    """notekeeper, with shortcuts for putting features in place and trying them."""

    def write(self, feature_id, content=None):
        file = self.work / BLUEPRINTS[feature_id].path
        file.write_text(content or solution(feature_id), encoding="utf-8")
        return file

    def build(self, ids=BLUEPRINTS):
        for feature_id in ids:
            self.write(feature_id)

    def failures(self, ids=BLUEPRINTS):
        """Restart, and return the message of each check that fails."""
        self.start()
        found = {}
        for feature_id in ids:
            try:
                self.check(BLUEPRINTS[feature_id].feature)
            except CheckFailed as failure:
                found[feature_id] = str(failure)
        return found


@pytest.fixture
def bench(tmp_path):
    work = tmp_path / "夜 间 work"
    seed(work)
    bench = Bench(work)
    yield bench
    bench.stop()
