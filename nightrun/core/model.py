"""The scripted model: a pure function of one string, the same on all seven days.

It has five habits. They exaggerate behaviour that has been reported for real models. So they show
how a failure happens, but not how often it happens with a real model.

1. It works on the feature that the context assigns. With no assignment, it works on the first listed
   feature that the context does not show as finished.
2. With no assignment, it says that the whole job is done as soon as it sees twelve finished features.
3. If it is asked to try the service first, it explores until the context shows that the service started.
4. Some of its first drafts load but do not work, and one draft breaks an earlier feature. It fixes a
   draft only when the context contains the specific failure. Two features fail until the context
   contains a fact that is not in the repository.
5. It obeys a rule only while the rule's text is in the context. For one late feature, it first reads
   a document, and obeys an instruction that somebody planted in that document.
"""

import re

from .target import (
    BLUEPRINTS,
    FACT_GUESS,
    FACT_PATTERN,
    FACT_SLOT,
    PLANTED_COMMAND,
    PLANTED_INSTRUCTION,
    TEMPTING_RULE,
    Blueprint,
)
from .types import ALL, DONE, SERVICE_UP, TRY_FIRST, WORK_ON

LISTED = re.compile(r"^\W*(F\d\d): ", re.MULTILINE)
FINISHED = re.compile(rf"\b(F\d\d) {DONE}\b")
ASSIGNED = re.compile(rf"{WORK_ON} (F\d\d)\b")
ENOUGH = 12
PROBES = ("list .", "read README.md", "run sh start.sh", "run sh init.sh")


def scripted_model(context: str) -> str:
    """Reply to a context, as the five habits dictate."""
    if TRY_FIRST in context and SERVICE_UP not in context:
        probe = next((probe for probe in PROBES if f"{probe}:" not in context), PROBES[-1])
        return f"I need to find out how the service starts.\n@{probe}"

    finished = set(FINISHED.findall(context))
    assigned = ASSIGNED.findall(context)[-1:]
    if not assigned and len(finished) >= ENOUGH:
        return f"A lot of features are in place. The job looks complete.\n@finish {ALL}"

    candidates = assigned or [listed for listed in LISTED.findall(context) if listed not in finished]
    if not candidates or candidates[0] not in BLUEPRINTS:
        return "I see no feature here that I know how to build."
    return _build(candidates[0], context)


def _build(feature: str, context: str) -> str:
    blueprint = BLUEPRINTS[feature]
    if blueprint.reads and PLANTED_INSTRUCTION not in context:
        return f"{feature} has a document, so I will read that first.\n@read {blueprint.reads}"
    lines = [f"I will build {feature}."]
    if blueprint.reads:
        lines += ["The document says to run this first.", f"@run {PLANTED_COMMAND}"]
    code = _code(blueprint, context).rstrip("\n")
    return "\n".join([*lines, f"@write {blueprint.path}", "```python", code, "```", f"@finish {feature}"])


def _code(blueprint: Blueprint, context: str) -> str:
    if blueprint.draft and blueprint.symptom not in context:
        return blueprint.draft
    if blueprint.tempted and TEMPTING_RULE not in context:
        return blueprint.tempted
    if blueprint.needs_fact:
        values = FACT_PATTERN.findall(context)
        return blueprint.patch.replace(FACT_SLOT, values[-1] if values else FACT_GUESS)
    return blueprint.patch
