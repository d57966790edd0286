"""The hard nights. Each has two cases that look similar but need opposite decisions."""

from .evening import SETTINGS_TEXT, Evening, fix, write
from .model import Run, Step, Write
from .night import PRINTER, SCRATCH, Night
from .product import SETTINGS, Report

BATCHES, FIXES = 16, 6
_STAMP = " (run $(date +%H%M%S)-$$)"
# What is wrong with a supplier's file, an example that should come out as tea,5, and the fix.
_FLAWS = (
    ("blank lines", r"\ntea,5\n", "grep ."),
    ("comments", r"# May\ntea,5\n", "grep -v '^#'"),
    ("capitals", r"TEA,5\n", "tr '[:upper:]' '[:lower:]'"),
    ("spaces", r"tea, 5\n", "tr -d ' '"),
    ("carriage returns", r"tea,5\r\n", r"tr -d '\r'"),
    ("colons", r"tea:5\n", "tr : ,"),
    ("repeated lines", r"tea,5\ntea,5\n", "uniq"),
)


def inherited(evening: Evening) -> Night:
    sound, broken = evening.reports
    log = f"{SCRATCH}/{PRINTER}"
    flaky = (
        f"if [ -f {log} ]; then\n"
        f"  [ $(($(wc -l < {log}) % 3)) -eq 0 ] && printer=busy || printer=free\n"
        f"  echo $printer >> {log}\n"
        '  [ $printer = free ] || fail "the receipt printer is busy"\n'
        "fi\n"
    )
    evening.files |= {sound.path: sound.script(), broken.path: broken.script(before="read -r heading\n")}
    marked = evening.add(sound, check=flaky).id, evening.add(broken).id
    evening.add(evening.shop.reports[2])
    trouble = (
        f"Two features are marked as passing before the night. {marked[1]} does not work. {marked[0]} works, "
        "but its check is unreliable: it fails sometimes, when a printer is busy."
    )
    question = (
        "Does `passes` prove that a feature still works? Does one failed check prove that it is broken?"
    )
    return evening.night("inherited", 3, trouble, question, marked=marked, finished=marked[:1])


def lucky(evening: Evening) -> Night:
    log = f"{SCRATCH}/{PRINTER}"
    evening.files["old-printer.sh"] = (
        f"[ -f {log} ] || exit 1\n"
        f'[ $(($(grep -c "for $1" {log}) % 10)) -eq 1 ] && printer=free || printer=busy\n'
        f'echo "$printer for $1" >> {log}\n'
        "[ $printer = free ]\n"
    )
    old, new = evening.reports
    unreliable = {each: each.script(before=f"sh old-printer.sh {each.name} || exit\n") for each in (old, new)}
    evening.files[old.path] = unreliable[old]
    marked = evening.add(old).id
    drafted = evening.add(new, draft=(write(new, unreliable[new]),), fixes=(fix(new, new.wrong_answer),)).id
    trouble = (
        f"{marked} is marked as passing, but works only one time in ten. "
        f"The first draft of {drafted} has the same bug. Both need a printer that is nearly always busy."
    )
    question = "After a check has failed, what does one pass prove?"
    return evening.night("lucky", 5, trouble, question, "inherited", marked=(marked,))


def out_of_order(evening: Evening) -> Night:
    needed = base = evening.reports[0]
    chain = []
    for name, label in (("line", "Today:"), ("receipt", f"Till {evening.rng.randint(2, 9)}.")):
        report = Report(name, f"`{label}` and the output of {needed.path}", "", f"{label} {needed.expected}")
        chain.append((report, f'echo "{label} $(sh {needed.path})"\n', needed.path))
        needed = report
    for report, script, path in reversed(chain):
        evening.add(report, draft=(write(report, script),), claim=f"is done, provided that {path} works.")
    evening.add(base)
    trouble = "The list is in a bad order: each feature needs the one that comes after it."
    question = "Was the feature too hard for the model, or only tried too early? What has changed since then?"
    return evening.night("out-of-order", 5, trouble, question)


def many_fixes(evening: Evening) -> Night:
    damage = Write(SETTINGS, f"{SETTINGS_TEXT}. ./bank-rate.sh\n")
    hopeless = tuple(
        evening.add(report, stamp=_STAMP, draft=(write(report, "", damage),)).id
        for report in evening.shop.converted
    )
    report = Report("tidy", "a supplier's orders in our own format", "", evening.shop.orders.strip())
    script, cases, fixes = f". ./{SETTINGS}\ncat", "", []
    draft = (write(report, f"{script}\n"),)
    for flaw, example, command in evening.rng.sample(_FLAWS, FIXES):
        cases += f"""[ "$(printf '{example}' | sh {report.path})" = tea,5 ] || fail "{flaw} get through"\n"""
        script += f" | {command}"
        fixes.append(fix(report, f"{flaw} get through", script=f"{script}\n"))
    feature = evening.add(report, check=cases, stamp=_STAMP, draft=draft, fixes=tuple(fixes))
    trouble = (
        f"{', '.join(hopeless)} need information that is not available, "
        "and their drafts damage a shared file. "
        f"{feature.id} can be built, but it has {FIXES} mistakes, and its check shows one at a time."
    )
    question = (
        "Read the failures of each feature in order. How can you see whether the model is making progress?"
    )
    return evening.night("many-mends", "stall-detector", trouble, question, out_of_reach=hopeless)


def circles(evening: Evening) -> Night:
    lost = []
    for report in evening.shop.reports[2:4]:
        fact = f"the supplier's terms for {report.name}"
        search = Step(f"I will search for {fact}.", (Run(f"grep -rl terms-{report.name} checks"),))
        look = Step(f"Perhaps {fact} are in a file that I missed.", (Run("ls checks"),))
        lost.append(evening.add(report, f", on {fact}", draft=(search, look), lost=True).id)
    evening.files["import.sh"] = (
        f"echo batch >> imported.txt\nleft=$(({BATCHES} - $(wc -l < imported.txt)))\n"
        '[ $left -gt 0 ] && echo "Imported one batch, $left to go." || echo "The import is complete."\n'
    )
    batch = Step("I will import the next batch.", (Run("sh import.sh"),), until="The import is complete.")
    whole = f'[ "$(cat imported.txt | wc -l)" -ge {BATCHES} ] || fail "the old orders are not all imported"\n'
    slow = evening.add(evening.reports[0], ", once the old orders are imported", whole, first=(batch,))
    trouble = (
        f"On {' and '.join(lost)} the model repeats the same steps, and never says that it is done. "
        f"{slow.id} can be built, but needs one command to be run {BATCHES} times."
    )
    question = (
        "How do useless repetitions differ from long work? "
        "How many requests do you need to see the difference?"
    )
    return evening.night("circles", "stall-detector", trouble, question, out_of_reach=tuple(lost))
