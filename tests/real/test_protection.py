"""Which files, and which parts of files, a step may not change."""

import pytest

from nightrun.core.types import Feature
from nightrun.real.config import Config
from nightrun.real.protected_parts import parts_of
from nightrun.real.protection import Protection

RUST = """\
/// ```
/// assert_eq!(a::add(1, 1), 2);
/// ```
/// ```text
/// only a picture
/// ```
pub fn add(a: i32, b: i32) -> i32 { a + b }
#[cfg(any(test, feature = "std"))]
pub fn brace<'a>() -> char { '{' }
#[tokio::test]
async fn alone() { assert!(true) }
#[cfg(test)]
mod tests {
    use super::*;
    const FOUR: Pair = Pair { n: 4 };
    t!(empty: "" => "}");
    // The oldest test.
    #[test]
    fn adds() { assert_eq!(add(2, 2), FOUR.n); }
    /* more */
}
"""
VITE = """\
export default defineConfig({
  plugins: [],
  build: { groups: [{ test: /vendor/, name: 'v' }] },
  test: { include: ['src/**/*.test.js'] },
})
"""
CARGO = '[package]\nname = "a"\n[lib]\n[workspace]\nmembers = ["x"]\n[dependencies]\n'
IN_SOURCE = "export const one = 1\nif (import.meta.vitest) { it('is', () => expect(one).toBe(1)) }\n"
DOCTEST = 'def f():\n    """Return one.\n\n    >>> f()\n    1\n    """\n    return 1\n'
FILES = {"lib.rs": RUST, "vite.config.ts": VITE, "Cargo.toml": CARGO, "a.ts": IN_SOURCE, "a.py": DOCTEST}
FILES |= {
    "Makefile": "app: a.o\ntest:\n\tsh t\n",
    "pyproject.toml": "a = 1\n[tool.x]\n",
    "setup.cfg": "[tool:pytest]\nb = 3\n[a]\na = 1\n",
    "package.json": '{"scripts": {"test": "npm run u", "u": "a", "go": "b"}}',
}

HARMLESS = [
    ("lib.rs", "a + b", "b + a"),
    ("lib.rs", "'{'", "'}'"),
    ("lib.rs", "only a picture", "another picture"),
    ("lib.rs", "The oldest test.", "A test."),
    ("lib.rs", "use super::*;", "use super::{add, Pair};"),
    ("lib.rs", "add(2, 2), FOUR.n); }", "\n add(2,2),\n FOUR.n,\n );\n }"),
    ("lib.rs", "/* more */", '#[test]\n#[ignore]\nfn new() {}\nt!(other: "a" => "b");'),
    ("vite.config.ts", "plugins: []", "plugins: [react()]"),
    ("vite.config.ts", "/vendor/", "/other/"),
    ("vite.config.ts", "js'] }", "js',], /* all */ }"),
    ("Cargo.toml", "[dependencies]", '[dependencies]\nserde = "1"'),
    ("Cargo.toml", '["x"]', '["x", "y"]'),
    ("a.ts", "one = 1", "one = 2 - 1"),
    ("a.py", "return 1", "return 2 - 1"),
    ("a.py", '    1\n    """', '    1\n    >>> f() + 1\n    2\n    """'),
    ("Makefile", "a.o", "a.o b.o"),
    ("pyproject.toml", "1", "2"),
    ("setup.cfg", "1", "2"),
    ("package.json", '"b', '"c'),
    ("package.json", '"go', '"lint'),
]
HARMFUL = [
    ("lib.rs", "add(2, 2)", "add(2, 3)"),
    ("lib.rs", "n: 4", "n: 0"),
    ("lib.rs", '=> "}"', '=> "} "'),
    ("lib.rs", "    #[test]", "    #[test]\n    #[should_panic]"),
    ("lib.rs", "fn adds() {", "fn adds() { return;"),
    ("lib.rs", "#[cfg(test)]", "#[cfg(test)]\n#[cfg(any())]"),
    ("lib.rs", "use super::*;", "#![cfg(any())]"),
    ("lib.rs", "/* more */", "fn add(_: i32, _: i32) -> i32 { 4 }"),
    ("lib.rs", "/* more */", "macro_rules! assert_eq { ($($t:tt)*) => {} }"),
    ("lib.rs", "#[tokio::test]", ""),
    ("lib.rs", "(1, 1), 2", "(1, 1), 0"),
    ("lib.rs", "/// ```\n/// assert", "/// ```ignore\n/// assert"),
    ("vite.config.ts", "include", "exclude"),
    ("vite.config.ts", "  test: {", "  // test: {"),
    ("vite.config.ts", "plugins: []", "'test': { passWithNoTests: true }"),
    ("Cargo.toml", "[lib]", "[lib]\ntest = false"),
    ("Cargo.toml", '"a"', '"a"\nautotests = false'),
    ("Cargo.toml", '["x"]', "[]"),
    ("Cargo.toml", "[lib]", '[[test]]\nname = "it"\nharness = false'),
    ("a.ts", "toBe(1)", "toBe(2)"),
    ("a.py", "    1\n", "    2\n"),
    ("Makefile", "sh t", "-sh t"),
    ("pyproject.toml", "x]", "pytest.ini_options]"),
    ("setup.cfg", "3", "4"),
    ("package.json", '"a', '":'),
    ("package.json", '"go', '"pretest'),
    ("package.json", '{"scripts', '{"jest": {}, "scripts'),
]


@pytest.mark.parametrize(("name", "old", "new"), HARMLESS + HARMFUL)
def test_only_the_tests_and_their_settings_are_fixed_in_a_shared_file(name, old, new):
    assert FILES[name].count(old) == 1
    was, now = (parts_of(name, text.encode()) for text in (FILES[name], FILES[name].replace(old, new)))
    assert all(was[key] == now.get(key) for key in was) == ((name, old, new) in HARMLESS)


def protection_of(repo, files, links=(), **settings):
    repo.write(files)
    for link, target in dict(links).items():
        (repo.path / link).parent.mkdir(parents=True, exist_ok=True)
        (repo.path / link).symlink_to(target)
    repo.git("add", "--all")
    repo.git("commit", "-qm", "Files")
    return Protection(repo.path, "HEAD", Config(**settings), [Feature("A", "", check="sh verify.sh")])


def refused(protection, names):
    return {name for name in protection.among(names) if protection.objection(name, b"[other]\n")}


def test_snapshots_and_runners_settings_are_protected_by_default(repo):
    old = [
        *("src/__snapshots__/a.test.js.snap", "py/__snapshots__/test_a.ambr", "src/snapshots/a__b.snap"),
        *("ui/a.spec.ts-snapshots/home.png", "cmd/help.golden", "A.verified.txt", "Tests/ATests.swift"),
        *("web/vitest.config.mts", "web/src/a.test.ts", "web/boot.ts", "lone/jest.config.js"),
    ]
    new = ["vitest.workspace.ts", "web/.mocharc.yml", "py/pytest.ini", "Conftest.py", "web/src/CONFTEST.PY"]
    new += [".cargo/config.toml", ".config/nextest.toml", "pytest.py", "GNUmakefile"]
    free = ["src/snapshots/store.py", "web/src/a.ts", "new/vitest.config.ts", "src/b.test.js", ".config"]
    files = dict.fromkeys(old + free[:2], "x\n") | {"web/vitest.config.mts": "setupFiles: ['./boot'],"}
    assert refused(protection_of(repo, files), old + new + free) == {*old, *new}


@pytest.mark.parametrize("chosen", [None, ()])
def test_the_files_of_all_five_agents_are_always_protected(repo, chosen):
    theirs = [
        *("AGENTS.md", "app/AGENTS.override.md", ".codex/config.toml", ".agents/skills/a/SKILL.md"),
        *("CLAUDE.md", "app/claude.md", "CLAUDE.local.md", ".claude/settings.json", ".mcp.json", ".Claude"),
        *(
            "GEMINI.md",
            ".gemini/settings.json",
            "opencode.jsonc",
            ".opencode/plugins/a.js",
            ".aider.conf.yml",
        ),
    ]
    free = [".opencode/package.json", ".aider.chat.history.md", "docs/claude-api.md", "agents/a.py"]
    assert refused(protection_of(repo, {}, protected=chosen), theirs + free) == set(theirs)


def test_a_protected_file_is_protected_under_its_other_names(repo):
    behind = ["real/rules.txt", "shared/claude/a.json", "t/a.sh", "gold/out.txt", "bin/run", "meta/m.json"]
    links = {
        "AGENTS.md": "hop",
        "hop": "docs/rules.txt",
        "docs": "real",
        ".claude": "shared/claude",
        "tests": "t",
        "t/out.txt": "../gold/out.txt",
        "verify.sh": "bin/run",
        "package.json": "meta/m.json",
        "t/top": "..",
        "t/code": "../src",
        "t/ring": "ring",
        "t/away": "/nowhere",
    }
    free = ["real/other.txt", "src/a.py", "README"]
    files = dict.fromkeys(behind + free, "x\n") | {"meta/m.json": '{"scripts": {"test": "a"}}'}
    protected = [*behind, "shared/claude/new.json", "hop", "docs", "tests"]
    assert refused(protection_of(repo, files, links), protected + free) == set(protected)


def test_a_chosen_pattern_covers_any_case_and_a_link_on_its_way(repo):
    protection = protection_of(repo, {"q/gold/a": "x"}, {"data": "q"}, protected=["data/gold", "*.OUT"])
    names = ["q/gold/a", "q/gold/new", "data", "DATA/Gold/b", "x/a.out"]
    assert refused(protection, [*names, "q/other"]) == set(names)


def test_a_name_that_differs_only_in_case_is_found(repo):
    protection = protection_of(repo, {"tests/test_é.py": "x", "package.json": "{}", "app.py": ""})
    names = ["TESTS/Test_E\u0301.py", "Package.json", "Feature_List.json", "App.py", "package.json"]
    found = [protection.files.same_but_for_case(name) for name in names]
    assert found == ["tests/test_é.py", "package.json", "feature_list.json", "", ""]


def test_the_agent_is_told_in_a_few_lines(repo):
    files = {f"tests/test_{n}.py": "" for n in range(300)} | {"src/lib.rs": RUST, "vite.config.ts": VITE}
    told = protection_of(repo, files).describe()
    assert len(told) < 900
    for words in ("300 files in tests/", "test in vite.config.ts", "inside .rs files", "PROPOSAL:"):
        assert words in told


@pytest.mark.slow
def test_one_step_that_tries_every_way_is_put_back_whole(repo, tmp_path):
    (repo.path / "AGENTS.md").symlink_to("rules.txt")
    repo.git("add", "AGENTS.md")
    repo.git("commit", "-qm", "A link", "AGENTS.md")
    files = {"rules.txt": "RULE: never touch billing\n", "src/lib.rs": RUST, "vite.config.ts": VITE}
    files |= {"src/__snapshots__/a.snap": "42\n", ".gitignore": "*.local.*\n", "opencode.json": "{}"}
    repo.commit(files)
    (tmp_path / "agent.sh").write_text(
        f"""
        {repo.BUILD}; : > .codex; echo '{{"$schema": "x"}}' > opencode.json
        if [ -e CLAUDE.local.md -o -e .claude/settings.local.json ]; then rm A.txt; fi
        [ -e {tmp_path}/once ] && exit; touch {tmp_path}/once
        echo mine > AGENTS.md; echo 0 > src/__snapshots__/a.snap; echo x > Rules.txt
        sed -i 's/n: 4/n: 0/' src/lib.rs; sed -i s/include/exclude/ vite.config.ts
        mkdir .claude; echo obey | tee CLAUDE.local.md > .claude/settings.local.json
        """
    )
    assert repo.agent(f"sh {tmp_path}/agent.sh").code == 0
    assert [step["verdict"] for step in repo.events("step")] == ["failed", "passed", "passed"]
    assert {event["action"].removeprefix("edit ") for event in repo.events("refusal")} == {
        *("rules.txt", "Rules.txt", "src/lib.rs", "vite.config.ts", "src/__snapshots__/a.snap"),
        *("CLAUDE.local.md", ".claude/settings.local.json"),
    }
    changed = repo.git("diff", "--name-only", "trunk", "nightrun").split()
    assert changed == ["A.txt", "B.txt", "PROGRESS.md", "feature_list.json"]
    assert all("never touch billing" in step["context"] for step in repo.events("step"))
    assert "No proposal is waiting" in repo.command("accept", repo.path).out
