from harness.core.types import SERVICE_UP, Verdict

RECENT = 3
REPAIR = "Repair the service before any new work:"


def fault(place):
    result = place.run_init()
    if result.exit_code != 0:
        said = [line.strip() for line in result.output.split("\n") if line.strip()]
        return said[-1] if said else "init.sh failed"
    smoke = place.smoke_test()
    return None if smoke.verdict == Verdict.PASSED else smoke.reason


def start_shift(place):
    lines = [place.where()]
    lines.extend(place.notes()[-RECENT:])
    lines.extend(place.git_log()[:RECENT])
    flags = [feature.passes for feature in place.checklist()]
    lines.append(f"{flags.count(True)} of {len(flags)} features pass.")
    cause = fault(place)
    if cause is None:
        lines.append(f"Smoke test: {SERVICE_UP}.")
    else:
        lines.insert(0, f"{REPAIR} {cause}")
        lines = [line.replace(SERVICE_UP, "...") for line in lines]
    return "\n".join(lines)
