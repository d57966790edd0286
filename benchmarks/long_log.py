"""Memory and size after a very long night: `status`, `report`, a resumed run, and the log reader in Chromium.

    python benchmarks/long_log.py [CASE]... [--steps N] [--keep FOLDER]

Each case adds a generated log of 3,000 steps, with about 50 kB of text each, to a real night of one step.
Memory is the peak resident size of the command's largest process. Exits 1 if a figure misses its target.
"""

import argparse
import base64
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from nightrun.core import git
from nightrun.demo.browser import find_browser
from nightrun.disk.events import EventLog
from nightrun.disk.state import load_state, save_state

SIZE = 50_000  # characters in a step
TARGETS = {"status": 100, "report": 300, "run": 300, "log.html": 20}  # MB
LIST = """[
  {"id": "A", "description": "Make A.txt", "check": "test -f A.txt"},
  {"id": "B", "description": "Make B.txt", "check": "test -f B.txt"}
]"""
RUN = ("run", "--no-confine", "--max-steps", "1", "--agent-cmd", 'touch "$NIGHTRUN_FEATURE.txt"')
# A process starts with its parent's peak, so a parent that is small starts the command and reports on it.
MEASURE = """import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024), used.ru_utime + used.ru_stime)"""


@dataclass(frozen=True)
class Texts:
    context: str
    reply: str = "@read app.py"
    observation: str = "read app.py: it is empty"


def source_lines() -> list[str]:
    """Return the lines of Python's own library, which stand for a project's code."""
    library = Path(sysconfig.get_path("stdlib"))
    files = sorted(path for path in library.rglob("*.py") if "site-packages" not in path.parts)
    return [line for path in files for line in path.read_text("utf-8", "replace").splitlines()]


def realistic(rng: random.Random) -> Iterator[Texts]:
    """Each step reads or writes 20 to 200 lines of code. A context grows to 75 kB, and is then cut to 25."""
    lines = source_lines()

    def code(length: int) -> str:
        start = rng.randrange(len(lines) - length)
        return "\n".join(lines[start : start + length])

    opening, entries, step = code(200), list[str](), 0
    while True:
        step += 1
        if len(opening) + sum(map(len, entries)) > SIZE * 1.5:
            while len(opening) + sum(map(len, entries)) > SIZE / 2:
                del entries[0]
        context = "\n".join([opening, *entries, "Work on B and nothing else: Make B.txt"])
        if rng.random() < 0.3:
            reply, told = f"@write part{step}.py\n```\n{code(rng.randint(20, 200))}\n```", "write: done"
        else:
            reply, told = f"I need to see more.\n@read part{step}.py", code(rng.randint(20, 200))
        entries.append(f"[step {step}] - OPEN\n{reply}\n{told}")
        yield Texts(context, reply, told)


def unrelated(rng: random.Random) -> Iterator[Texts]:
    """Each context is code that has nothing to do with the one before."""
    text = "\n".join(source_lines())
    while True:
        start = rng.randrange(len(text) - SIZE)
        yield Texts(text[start : start + SIZE])


def random_contexts(rng: random.Random) -> Iterator[Texts]:
    """Each context is random letters, which hardly compress."""
    while True:
        yield Texts(base64.encodebytes(rng.randbytes(SIZE * 3 // 4)).decode())


def random_replies(rng: random.Random) -> Iterator[Texts]:
    """The reply and the observation are random too, and each is one line with a character beyond ASCII."""
    while True:
        yield Texts(*("🌙" + base64.b64encode(rng.randbytes(SIZE // 4)).decode() for _ in range(3)))


def short_lines(rng: random.Random) -> Iterator[Texts]:
    """Each context is 7,000 lines that are all different, which is the most work for the table of lines."""
    while True:
        start = rng.randrange(10**5, 10**6 - SIZE)
        yield Texts("\n".join(map(str, range(start, start + SIZE // 7))))


Case = Callable[[random.Random], Iterator[Texts]]
CASES: dict[str, Case] = {
    case.__name__: case for case in (realistic, unrelated, random_contexts, random_replies, short_lines)
}


def measure(repo: Path, *words: str) -> tuple[float, float]:
    """Run `nightrun`, and return its peak in MB and its seconds of processor time."""
    command = [sys.executable, "-S", "-c", MEASURE, sys.executable, "-P", "-m", "nightrun", *words]
    variables = os.environ | {"XDG_STATE_HOME": str(repo.with_name("state"))}
    done = subprocess.run(command, cwd=repo, env=variables, capture_output=True, text=True, check=True)
    code, peak, seconds = done.stdout.split()
    if code not in ("0", "4"):
        sys.exit(f"`nightrun {words[0]}` exited with {code}:\n{done.stderr}")
    return int(peak) / 1e6, float(seconds)


def make_night(repo: Path, case: Case, steps: int) -> Path:
    """Run a night of one step, add the case's steps to its log, and return the run's folder."""
    git.init(repo)
    (repo / "feature_list.json").write_text(LIST)
    git.commit_all(repo, "Start")
    measure(repo, *RUN)
    home = repo / ".git/nightrun"
    log = EventLog(home)
    for number, texts in zip(range(2, steps + 1), case(random.Random(0)), strict=False):
        tokens = {"input_tokens": 12_000, "cache_read_tokens": 11_000, "output_tokens": 300}
        log.append("usage", step=number, feature="B", usd=0.006, estimated=False, **tokens)
        verdict = {"feature": "B", "verdict": "failed", "reason": "`test -f B.txt` exited with 1."}
        if number % 10:
            verdict = {"feature": "-", "verdict": "not verified", "reason": ""}
        call = {"tool": "read", "argument": f"part{number}.py", "blocks": []}
        log.append("step", number=number, window=1, actions=[call], code="0", **vars(texts), **verdict)
    save_state(home, replace(load_state(home), steps=steps))
    return home


def try_reader(browser: Browser, path: Path, steps: int) -> tuple[float, float, str]:
    """Return the seconds to open the reader at the last step and to search it, and what it leaves out."""
    page = browser.new_page()
    page.set_default_timeout(120_000)
    began = time.perf_counter()
    page.goto(f"{path.as_uri()}#step-{steps}")
    page.locator(".detail h2", has_text=f"step {steps} ").wait_for()
    opened = time.perf_counter()
    if len(page.locator(".detail pre").first.inner_text()) < SIZE / 10:
        sys.exit("The reader does not show the context of the last step.")
    page.get_by_label("Search the log").fill("import")
    page.get_by_text("Found in").wait_for()
    searched = time.perf_counter()
    notice = " ".join(" ".join(page.locator("#left-out").all_inner_texts()).split())
    page.close()
    return opened - began, searched - opened, notice.partition("leaves out ")[2].partition(".")[0]


def run_case(name: str, steps: int, folder: Path, browser: Browser) -> bool:
    """Print one row, and return whether it meets the targets."""
    repo = folder / name / "repo"
    home = make_night(repo, CASES[name], steps)
    log_size = (home / "events.jsonl").stat().st_size / 1e6
    figures = {"status": measure(repo, "status")[0]}
    figures["report"], seconds = measure(repo, "report")
    figures["log.html"] = (home / "log.html").stat().st_size / 1e6
    opening, search, left_out = try_reader(browser, home / "log.html", steps)
    figures["run"] = measure(repo, *RUN)[0]
    met = all(figures[what] < target for what, target in TARGETS.items())
    cells = [f"{log_size:.0f}", *(f"{figures[what]:.1f}" for what in TARGETS)]
    cells += [f"{each:.1f}" for each in (seconds, opening, search)]
    print("|", " | ".join([name, *cells, left_out or "nothing", "met" if met else "MISSED"]), "|", flush=True)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}")
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the nights in this new folder")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {', '.join(unknown)}")

    sizes = [f"{what} MB (under {target})" for what, target in TARGETS.items()]
    headings = ["Case", "Log MB", *sizes, "report CPU s", "Opens in s", "Search s", "Left out", "Result"]
    print("|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|")
    results = []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_browser()) as browser,
    ):
        for name in options.cases or CASES:
            with tempfile.TemporaryDirectory() as scratch:
                folder = (options.keep or Path(scratch)).resolve()
                results.append(run_case(name, options.steps, folder, browser))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
