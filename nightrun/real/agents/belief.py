"""Whether a notice is the provider's, or only the agent's talk of its work.

Believing talk could wait the night away on one feature. Doubting a real limit would blame that feature.
"""

import re
from enum import Enum, auto

from .notices import LAST_LINES, Notice

# Work on such a feature may well print errors like a provider's.
_TOPIC = re.compile(
    r"limit|quota|throttl|retr[yi]|overload|outage|time-? ?out|\b[45]\d\d\b|api.?key|auth|log.?in|credit",
    re.IGNORECASE,
)
# Unlike a refused connection or a 500, these seldom come from the code in hand.
_BUSY = re.compile(r"limit|quota|overloaded|too many requests|high demand|\b(429|503|529)\b", re.IGNORECASE)
# The call had its turn, and it is this feature that did not fit.
_OWN_LIMIT = re.compile(
    r"exceeded usd budget|reached max turns|error_max_(turns|budget)|limitsexceeded|prompt is too long"
    r"|context[ _]?(window|length)[ _]?exceeded|ran out of room|violate our usage policy",
    re.IGNORECASE,
)


class Belief(Enum):
    NONE = auto()
    DOUBT = auto()  # one more call settles it: under a real limit, that call changes nothing
    FULL = auto()


def weigh(notice: Notice, exit_code: int | None, changed: bool, assignment: str) -> Belief:
    """Decide how far to believe a notice.

    `exit_code` is None for a call that ran out of time, and `changed` says whether it changed a file.
    """
    on_topic, failed = bool(_TOPIC.search(assignment)), bool(exit_code)
    if not changed:
        if exit_code == 0:
            sure = (notice.signed and notice.formal) or (notice.alone and (notice.formal or not on_topic))
        else:
            sure = notice.formal or (failed and not (on_topic and notice.lasting))
        return Belief.FULL if sure else Belief.NONE
    if notice.signed and notice.formal and (failed or not on_topic):
        return Belief.FULL
    if failed and not on_topic and not notice.lasting and _BUSY.search(notice.words):
        return Belief.FULL
    return Belief.DOUBT if notice.formal or failed or notice.alone else Belief.NONE


def met_its_own_limit(output: str) -> bool:
    return bool(_OWN_LIMIT.search("\n".join(output.splitlines()[-LAST_LINES:])))
