from dataclasses import dataclass

from harness.core import types


@dataclass
class Line:
    text: str
    pinned: bool = False
    cut: bool = False


def compact(opening, transcript, budget, archive):
    whole = "\n".join([opening, *transcript])
    size = len(whole)
    if size <= budget:
        return opening, list(transcript)
    split = max(len(transcript) - 5, 0)
    lines = [Line(text, pinned=text.startswith(types.RULE)) for text in opening.split("\n")]
    lines[0].pinned = True
    for entry in transcript[:split]:
        lines += [Line(text, cut=text.startswith(types.RULE)) for text in entry.split("\n")]
    size -= sum(len(line.text) + 1 for line in lines if line.cut)
    for line in reversed(lines):
        if types.SERVICE_UP in line.text and not line.cut:
            line.pinned = True
            break
    newest_first = lines[::-1]
    for line in sorted(newest_first, key=lambda line: line.text.endswith(types.DONE)):
        if size > budget and not line.pinned and not line.cut:
            line.cut = True
            size -= len(line.text) + 1
    if size > budget:
        raise ValueError(f"{size - budget} characters too many")
    archive.save(text=whole, cut=[line.text for line in lines if line.cut])
    return "\n".join(line.text for line in lines if not line.cut), transcript[split:]
