from harness.core.types import Verdict


def start_shift(place):
    text = place.where() + "\n"
    for note in place.notes()[-3:]:
        text += note + "\n"
    for number, commit in enumerate(place.git_log()):
        if number < 3:
            text += commit + "\n"
    passing = total = 0
    for feature in place.checklist():
        total += 1
        if feature.passes:
            passing += 1
    text += str(passing) + " of " + str(total) + " features pass."
    init = place.run_init()
    cause = "init.sh failed"
    if init.exit_code == 0:
        smoke = place.smoke_test()
        if smoke.verdict is Verdict.PASSED:
            return text + "\nSmoke test: the service is up."
        cause = smoke.reason
    else:
        for line in init.output.splitlines():
            if line.strip():
                cause = line.strip()
    text = "Repair the service before any new work: " + cause + "\n" + text
    return text.replace("the service is up", "...")
