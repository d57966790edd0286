"""Which proposed changes to protected files wait for a person, and which a person has accepted.

The event log is the only record. A feature has at most one proposal at a time: its newest.
"""

from collections.abc import Iterable

from .events import Event, ProposalEvent


def open_proposals(events: Iterable[Event]) -> dict[str, ProposalEvent]:
    """Return the proposals on which nobody has decided yet, by their features' ids.

    A proposal lapses when its feature passes in a later step, or is rejected.
    """
    found: dict[str, ProposalEvent] = {}
    for event in events:
        if event["kind"] == "proposal":
            found[event["feature"]] = event
        elif event["kind"] == "decision" or event["kind"] == "green" or event["kind"] == "rejection":
            found.pop(event["feature"], None)
    return found


def accepted_proposals(events: Iterable[Event]) -> list[ProposalEvent]:
    """Return the proposals that a person has accepted and not rejected since, oldest first."""
    made: dict[str, ProposalEvent] = {}
    accepted: dict[str, ProposalEvent] = {}
    for event in events:
        if event["kind"] == "proposal":
            made[event["commit"]] = event
        elif event["kind"] == "decision" and event["accepted"] and event["proposal"] in made:
            accepted[event["proposal"]] = made[event["proposal"]]
        elif event["kind"] == "rejection":
            accepted = {name: each for name, each in accepted.items() if each["feature"] != event["feature"]}
    return list(accepted.values())
