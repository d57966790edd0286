from harness.core.types import DONE
from harness.disk.notes import AGENTS_FILE, FACTS_FILE, environment_map, read_notes, read_optional
from harness.disk.state import load_state

CUT_NOTICE = "[the rest is on disk]"


def rebuild_context(home, budget):
    state = load_state(home)
    work = home / "work"
    failed, finished, to_do = "", "", ""
    for feature_id in state.failures:
        failed += state.failures[feature_id][-1] + "\n"
    for feature in state.features:
        if feature.passes:
            finished += feature.id + " " + DONE + "\n"
        else:
            to_do += feature.id + ": " + feature.description + "\n"
    notes = read_notes(work)
    notes.reverse()
    sections = [state.task, read_optional(work / AGENTS_FILE), read_optional(work / FACTS_FILE)]
    sections += [failed, finished, to_do, "\n".join(notes), environment_map(work)]
    text = "\n\n".join(filter(None, map(str.strip, sections)))
    if len(text) <= budget:
        return text
    lines = text.split("\n")
    while lines and len("\n".join([*lines, CUT_NOTICE])) > budget:
        lines.pop()
    if len(lines) < len(state.task.strip().split("\n")):
        raise ValueError("too small")
    return "\n".join([*lines, CUT_NOTICE])
