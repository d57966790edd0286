"""The whole harness, with every slot filled: the week's table of contents."""

from .loop.slots import Slots
from .mechanisms import checklist, compaction, gate, guard, init, stall, state, supervise
from .tools import TOOLS

HARNESS = Slots(
    state=state.open_from_disk,  # Day 2
    init=init.start_up,  # Day 3
    checklist=checklist.assign,  # Day 4
    gate=gate.check_claim,  # Day 5
    stall=stall.intervene,
    compaction=compaction.compact_when_full,  # Day 6
    guard=guard.refuse,
    supervise=supervise.supervised,  # Day 7
    tools=TOOLS,
    load=supervise.load,
    save=state.save,
    inspect=checklist.refuse_edits,
    commit=checklist.commit,
)
