"""Wall time of `course site build` from nothing, and again after an edit to a lesson's prose.

    python benchmarks/site_rebuild.py [--day DAY]... [--repeat N]

It works on a copy of the repository, with an empty cache unless NIGHTRUN_CACHE names one. Each repeat
adds a sentence to a lesson and looks for it on the page. The figure is their median. Exits 1 if that
misses the target, or if a rebuild added to the cache. Run it on a quiet machine.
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
NOT_SOURCES = shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__", "build", "dist", "workspace")


def build(copy: Path, cache: Path, days: list[int]) -> float:
    environment = os.environ | {"PYTHONPATH": str(copy), "NIGHTRUN_CACHE": str(cache)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an author's machine does not have it
    command = [sys.executable, "-P", "-m", "course", "site", "build", *(f"--day={day}" for day in days)]
    began = time.perf_counter()
    done = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--day", type=int, action="append", default=[])
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    slug = (find_lab(options.day[0]) if options.day else all_labs()[0]).slug
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(data_root(), Path(scratch, "copy"), ignore=NOT_SOURCES)
        cache = Path(os.environ.get("NIGHTRUN_CACHE") or Path(scratch, "cache")).resolve()
        start = "a used" if any(cache.glob("*.json")) else "an empty"
        print(f"First build, from {start} cache: {build(copy, cache, options.day):.1f} s")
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
    sys.exit(median > TARGET_SECONDS or added > 0)


if __name__ == "__main__":
    main()
