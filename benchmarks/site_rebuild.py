"""Wall time of `course site build` from nothing, and again after an edit to a lesson's prose.

    python benchmarks/site_rebuild.py [--day DAY]... [--repeat N] [--compare]

It works on a copy of the repository, with an empty cache unless NIGHTRUN_CACHE names one. Each repeat
adds a sentence to a lesson, builds the English site, and looks for the sentence on the page. The figure is
their median. Exits 1 if that misses the target, or if a rebuild added to the cache.

With --compare, it also times a first build of every language, from another empty cache. It then also exits 1
if that build takes over 30% longer than English alone. Run it on a quiet machine.
"""

import argparse
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from grader.labs import all_labs, data_root, find_lab

TARGET_SECONDS = 10
TARGET_RATIO = 1.3  # of a first build in every language to a first build in English
NOT_SOURCES = shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__", "build", "dist", "workspace")


def build(copy: Path, cache: Path, days: list[int], every_language: bool = False) -> float:
    environment = os.environ | {"PYTHONPATH": str(copy), "NIGHTRUN_CACHE": str(cache)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an author's machine does not have it
    command = [sys.executable, "-P", "-m", "course", "site", "build", *(f"--day={day}" for day in days)]
    command += [] if every_language else ["--lang=en"]
    began = time.perf_counter()
    done = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--day", type=int, action="append", default=[])
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--compare", action="store_true")
    options = parser.parse_args()
    if options.compare and os.environ.get("NIGHTRUN_CACHE"):
        parser.error("--compare needs two empty caches, so unset NIGHTRUN_CACHE")
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    slug = (find_lab(options.day[0]) if options.day else all_labs()[0]).slug
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(data_root(), Path(scratch, "copy"), ignore=NOT_SOURCES)
        cache = Path(os.environ.get("NIGHTRUN_CACHE") or Path(scratch, "cache")).resolve()
        start = "a used" if any(cache.glob("*.json")) else "an empty"
        english, ratio = build(copy, cache, options.day), 1.0
        print(f"First build in English, from {start} cache: {english:.1f} s")
        if options.compare:  # in another copy, so that neither build finds Python's compiled files
            other = shutil.copytree(data_root(), Path(scratch, "other"), ignore=NOT_SOURCES)
            every = build(other, Path(scratch, "other-cache").resolve(), options.day, every_language=True)
            ratio = every / english
            print(f"First build in every language: {every:.1f} s, ratio {ratio:.2f} (target {TARGET_RATIO})")
        cached, times = set(cache.rglob("*.json")), []
        for number in range(options.repeat):
            sentence = f"This is edit {number}."
            with (copy / "course/lessons" / f"{slug}.md").open("a", encoding="utf-8") as lesson:
                lesson.write(f"\n{sentence}\n")
            times.append(build(copy, cache, options.day))
            if sentence not in (copy / "build/site/days" / slug / "index.html").read_text(encoding="utf-8"):
                sys.exit("The edit did not reach the page.")
        added = len(set(cache.rglob("*.json")) - cached)
    median = statistics.median(times)
    print(f"After a prose edit: {median:.1f} s (target {TARGET_SECONDS} s), with {added} new cache entries")
    sys.exit(median > TARGET_SECONDS or added > 0 or ratio > TARGET_RATIO)


if __name__ == "__main__":
    main()
