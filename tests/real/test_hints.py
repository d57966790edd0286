"""A fact that a person gives while the night runs."""

import shlex

import pytest

pytestmark = pytest.mark.slow

NEEDS_THE_FACT = 'if grep -q "port is 81"; then echo ok > "$NIGHTRUN_FEATURE.txt"; fi'


def by_the_user(repo, text):
    """A command for the agent's step, which commits in the user's checkout as they might meanwhile."""
    git = "git -c user.name=User -c user.email=user@example.invalid"
    return (
        f"(cd {shlex.quote(str(repo.path))} && mkdir -p docs && echo '{text}' > docs/facts.md && "
        f"git add docs && {git} commit -qm Hint docs)"
    )


def night(repo, script):
    return repo.command("run", repo.path, "--agent-cmd", f"echo x >> junk; {script}")


def test_a_committed_fact_replaces_the_old_one_at_the_next_step_and_in_every_window(repo):
    repo.commit({"docs/facts.md": "The port is 80.\n"})
    result = night(repo, f"{NEEDS_THE_FACT}; {by_the_user(repo, f'The port is 81. {repo.KEY}')}; true")
    contexts = [step["context"] for step in repo.events("step")]
    assert result.code == 0
    seen = [(text.count("port is 80"), text.count("port is 81")) for text in contexts]
    assert seen == [(1, 0), (0, 1), (0, 1)] and repo.KEY not in "".join(contexts)
    assert [event["commit"] for event in repo.events("hint")] == [repo.git("rev-parse", "HEAD")]
    assert repo.show("docs/facts.md") == "The port is 80." and not repo.events("compaction")


@pytest.mark.exhaustive
def test_a_fact_brings_back_what_was_set_aside_after_the_work_in_hand(repo):
    repo.commit({"nightrun.toml": "max_failures = 1\n"})
    hint = f"{by_the_user(repo, 'The port is 81.')}; touch half"
    script = f"if [ $NIGHTRUN_FEATURE = B ] && [ ! -e half ]; then {hint}; else {NEEDS_THE_FACT}; fi"
    assert night(repo, script).code == 0
    steps = [(step["feature"], step["verdict"]) for step in repo.events("step")]
    assert steps == [("A", "failed"), ("B", "failed"), ("B", "passed"), ("A", "passed")]
    assert repo.events("hint")[0]["features"] == ["A"]


@pytest.mark.exhaustive
def test_a_fact_written_into_the_worktree_reaches_the_next_step_too(repo):
    repo.features("A")
    assert night(repo, f"{NEEDS_THE_FACT}; mkdir -p docs; echo The port is 81. > docs/facts.md").code == 0
    assert len(repo.events("step")) == 2
