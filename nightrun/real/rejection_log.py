"""Records a rejection in its commit message. The log is written from that, so the two always agree."""

from collections.abc import Sequence

from ..core import git
from ..disk.events import RejectionEvent, read_outline
from ..loop.run import Run
from ..morning.standings import rejections
from .commits import TAKES_OUT, taken_out_by


def rejection_message(features: Sequence[str], reason: str) -> str:
    """Return the message of a commit that removes these features. The user rejected the first one."""
    said = f"A person rejected it: {' '.join(reason.split())}" if reason else "A person rejected it."
    return "\n".join([f"Reject {features[0]}", "", said, "", *(TAKES_OUT + name for name in features)])


def reasons_in(message: str) -> dict[str, str]:
    """Return why each feature was taken out, if the message is a rejection's."""
    if not message.startswith("Reject ") or not (names := taken_out_by(message)):
        return {}
    followers = dict.fromkeys(names[1:], f"It was built on {names[0]}, which a person rejected.")
    return {names[0]: message.split("\n")[2]} | followers


def log_rejection(run: Run, commit: str) -> None:
    """If `commit` is a rejection, log each of its features that the log does not show as rejected."""
    message = git.command(run.work, "log", "-1", "--format=%B", commit, "--")
    if reasons := reasons_in(message):
        logged, step = rejections(read_outline(run.home)), run.state.steps
        for name, reason in reasons.items():
            if reason not in logged.get(name, [])[-1:]:
                run.log.add(
                    RejectionEvent(kind="rejection", step=step, feature=name, reason=reason, commit=commit)
                )
