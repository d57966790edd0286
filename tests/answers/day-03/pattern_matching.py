import re
from collections import deque
from itertools import islice

from harness.core.types import SERVICE_UP, Verdict, VerifyResult
from harness.tools.workplace import Workplace

RECENT = 3
REPAIR = "Repair the service before any new work:"


def bearings(place: Workplace):
    yield place.where()
    yield from deque(place.notes(), maxlen=RECENT)
    yield from islice(place.git_log(), RECENT)
    features = place.checklist()
    yield f"{len([f for f in features if f.passes])} of {len(features)} features pass."


def start_shift(place: Workplace) -> str:
    body = "\n".join(bearings(place))
    started = place.run_init()
    match place.smoke_test() if started.exit_code == 0 else None:
        case VerifyResult(verdict=Verdict.PASSED):
            return f"{body}\nSmoke test: {SERVICE_UP}."
        case VerifyResult(reason=cause):
            pass
        case None:
            cause = started.output.rstrip().rpartition("\n")[2].strip() or "init.sh failed"
    return re.sub(SERVICE_UP, "...", f"{REPAIR} {cause}\n{body}")
