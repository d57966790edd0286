"""Find which proposed changes to protected files wait for the user, and which the user has accepted.

The event log is the only record. A feature has at most one proposal at a time, which is its newest.
"""

from collections.abc import Iterable

from .events import Event, ProposalEvent


def open_proposals(events: Iterable[Event]) -> dict[str, ProposalEvent]:
    """Return the proposals on which nobody has decided yet, by their features' ids.

    A proposal expires when its feature passes in a later step, or when the feature is rejected.
    """
    found: dict[str, ProposalEvent] = {}
    for event in events:
        if event["kind"] == "proposal":
            found[event["feature"]] = event
        elif event["kind"] == "decision" or event["kind"] == "green" or event["kind"] == "rejection":
            found.pop(event["feature"], None)
    return found


def accepted_files(events: Iterable[Event]) -> dict[str, str]:
    """Return each protected file whose change the user has accepted, with a commit that has the change.

    If the user later rejects the feature, the accepted version of the file is the one after the rejection.
    """
    proposed: dict[str, list[str]] = {}  # the files of each proposal, by its commit
    of_feature: dict[str, list[str]] = {}
    accepted: dict[str, str] = {}
    for event in events:
        if event["kind"] == "proposal":
            proposed[event["commit"]] = event["files"]
        elif event["kind"] == "decision" and event["accepted"]:
            files = proposed.get(event["proposal"], [])
            of_feature.setdefault(event["feature"], []).extend(files)
            accepted |= dict.fromkeys(files, event["commit"])
        elif event["kind"] == "rejection":
            accepted |= dict.fromkeys(of_feature.pop(event["feature"], []), event["commit"])
    return accepted
