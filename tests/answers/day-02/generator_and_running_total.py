from harness.disk import notes
from harness.disk.state import load_state


def sections(state, work):
    yield state.task
    for name in (notes.AGENTS_FILE, notes.FACTS_FILE):
        yield notes.read_optional(work / name)
    yield "\n".join(newest for *_, newest in state.failures.values())
    yield "\n".join(f"{f.id} DONE" for f in state.features if f.passes)
    yield "\n".join(f"{f.id}: {f.description}" for f in state.features if not f.passes)
    yield "\n".join(notes.read_notes(work)[::-1])
    yield notes.environment_map(work)


def rebuild_context(home, budget):
    state = load_state(home)
    whole = "\n\n".join(part.strip() for part in sections(state, home / "work") if part.strip())
    if len(whole) > budget:
        kept, notice = "", "[the rest is on disk]"
        for line in whole.splitlines(keepends=True):
            if len(kept) + len(line) + len(notice) > budget:
                break
            kept += line
        if not kept.startswith(state.task.strip()):
            raise ValueError(budget)
        return kept + notice
    return whole
