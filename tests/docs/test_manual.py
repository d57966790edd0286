"""The links, anchors and commands that the manual, the lessons and the messages show."""

import re
import shlex
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from pymdownx.slugs import slugify

from course import app as course_app
from course.doc_tables import MARKED_TABLE, find_command
from nightrun import cli as nightrun_cli

ROOT = Path(__file__).resolve().parents[2]
PATTERNS = ("*.md", "docs/*.md", "examples/*/README.md", "course/lessons/**/*.md", "site/pages/*.md")
PAGES = sorted(path for pattern in (*PATTERNS, "labs/**/README.md") for path in ROOT.glob(pattern))
SOURCES = sorted(
    path
    for folder in ("course", "grader", "nightrun", "labs", "site/templates")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".py", ".toml", ".html", ".jinja")
)
command_named = cache(find_command)


def tokens(text):
    for block in MarkdownIt("commonmark").enable("table").parse(text):
        yield block
        yield from block.children or ()


@cache
def anchors(page):
    blocks = list(tokens(page.read_text(encoding="utf-8")))
    found = []
    for opening, heading in pairwise(blocks):
        if opening.type == "heading_open":
            words = "".join(child.content for child in heading.children).partition(" {")[0]
            found.append(slugify(case="lower")(words, "-"))
    return found


def broken_links(page):
    for token in tokens(page.read_text(encoding="utf-8")):
        address = unquote(token.attrs.get("href") or token.attrs.get("src") or "")
        url = urlsplit(address)
        if not address or url.scheme or "{{" in address:
            continue
        target = page.parent / url.path if url.path else page
        if not target.exists():
            yield f"{address}: there is no such file"
        elif url.fragment and anchors(target).count(url.fragment) != 1:
            yield f"{address}: {anchors(target).count(url.fragment)} headings have that anchor"


def split_command(words):
    """Returns the command that the words begin with, and the remaining words."""
    length = 1
    while hasattr(command := command_named(tuple(words[:length])), "commands") and words[length:]:
        if not re.fullmatch(r"[a-z][a-z-]*", words[length]):
            break  # an option, or a placeholder such as COMMAND
        length += 1
    return command, words[length:]


def problem_with_mention(line):
    """A command in prose may have placeholders, so only its names are checked."""
    command, rest = split_command(line.partition(" -- ")[0].split())  # the rest is for another program
    if command is None:
        return "there is no such command"
    known = {"--help", *(name for each in command.params for name in each.opts + each.secondary_opts)}
    unknown = (
        set(re.findall(r"(?<![\w-])--[a-z][\w-]*", re.sub(r"""'.*?'|".*?\"""", "", " ".join(rest)))) - known
    )
    if unknown and not hasattr(command, "commands"):
        return f"there is no option {min(unknown)}"
    return None


def problem_with_example(words):
    """A command in a block of shell has to get through the real parser."""
    words[0] = words[0].removeprefix(".venv/bin/")
    if words[0] == "make":
        targets = re.findall(r"(?m)^([\w-]+):(?!=)", (ROOT / "Makefile").read_text(encoding="utf-8"))
        unknown = [word for word in words[1:] if "=" not in word and word not in targets]
        return f"there is no target {unknown[0]}" if unknown else None
    if words[0] == "python" and words[1].startswith(("benchmarks/", "tests/")):
        return None if (ROOT / words[1]).exists() else "there is no such script"
    if words[0] not in ("course", "nightrun") or "--help" in words:
        return None
    command, rest = split_command(words)
    if command is None:
        return "there is no such command"
    try:
        command.make_context(words[0], rest)
    except Exception as error:  # Typer does not export the class of a usage error
        return error.format_message()
    return None


def shell_commands(script):
    for line in script.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars="&|;<>")
        lexer.whitespace_split = True
        words = []
        for word in [*lexer, ";"]:
            if word[:1] not in tuple("&|;<>"):
                words += [word] if words or not re.match(r"\w+=", word) else []
            elif words:
                yield words
                words = []


def wrong_commands(text):
    for token in tokens(text):
        if token.type == "fence" and token.info in ("sh", "bash"):
            for words in shell_commands(token.content):
                if problem := problem_with_example(words):
                    yield f"{shlex.join(words)}: {problem}"
        is_command = token.type == "code_inline" and re.match(r"(course|nightrun) ", token.content)
        if is_command and (problem := problem_with_mention(token.content)):
            yield f"{token.content}: {problem}"


def name_of(path):
    return path.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_to_a_file_and_to_one_heading(page):
    assert list(broken_links(page)) == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_command_on_a_page_exists_with_those_options(page):
    assert list(wrong_commands(page.read_text(encoding="utf-8"))) == []


def test_every_command_that_a_message_names_exists_with_those_options():
    wrong = [
        f"{name_of(path)}: {mention}: {problem}"
        for path in SOURCES
        for mention in re.findall(r"`((?:course|nightrun) [^`\n]+)`", path.read_text(encoding="utf-8"))
        if (problem := problem_with_mention(mention))
    ]
    assert wrong == []


def test_every_command_has_one_generated_table_and_every_option_has_help():
    text = "\n".join(path.read_text(encoding="utf-8") for path in ROOT.glob("docs/*.md"))
    subjects = [table["subject"] for table in MARKED_TABLE.finditer(text)]
    names = [f"course {name}" for name in course_app.COMMANDS if name != "site"]
    names += [
        "course site build",
        "course site serve",
        *(f"nightrun {name}" for name in nightrun_cli.COMMANDS),
    ]
    with_options = {name: params for name in names if (params := command_named(tuple(name.split())).params)}
    assert [
        name for name in (*with_options, "settings", "course", "nightrun") if subjects.count(name) != 1
    ] == []
    assert [
        (name, each.name) for name, params in with_options.items() for each in params if not each.help
    ] == []


def test_a_broken_link_or_anchor_is_found(tmp_path):
    (tmp_path / "other.md").write_text("# Other\n\n## The `run` command\n\n## Twice\n\n## Twice\n")
    page = tmp_path / "page.md"
    good = "[a](other.md#the-run-command) [b](https://example.org/x.md#y) `[c](code.md)`"
    page.write_text(f"{good}\n\n| A |\n|---|\n| [d](gone.md) [e](#lost) [f](other.md#twice) |\n")
    assert [problem.split(":")[0] for problem in broken_links(page)] == ["gone.md", "#lost", "other.md#twice"]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("`course chek 1`", "no such command"),
        ("`course site bild`", "no such command"),
        ("`nightrun run [DIR] [--max-dollars N]`", "--max-dollars"),
        ("```sh\ncd x && A=1 nightrun run \\\n  --max-steps many  # a comment\n```", "--max-steps"),
        ("```sh\ncourse grade class\n```", "--out"),
        ("```sh\nmake tests\n```", "tests"),
        ("```sh\npython benchmarks/gone.py\n```", "no such script"),
    ],
)
def test_a_wrong_command_is_found(text, named):
    (problem,) = wrong_commands(text)
    assert named in problem.partition(": ")[2]
