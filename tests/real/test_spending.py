"""Every command that asks a model keeps to `--max-usd`, and sends a key only where it is told to."""

import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


def costing_30_cents(provider, text="Hm."):
    usage = {"prompt_tokens": 100_000, "completion_tokens": 0}
    provider.script = [(200, {"choices": [{"message": {"content": text}}], "usage": usage}, {})]
    return "--model", "openai:claude-sonnet-4-5", "--base-url", provider.url


def course(folder, *words):
    return subprocess.run(
        [sys.executable, "-m", "course", *words], cwd=folder, capture_output=True, text=True
    )


def test_the_runs_of_a_comparison_share_one_budget(repo, provider):
    options = (*costing_30_cents(provider), "--max-steps", "2", "--max-usd", "0.8", "--json")
    result = repo.command("compare", repo.path, *options)
    assert (result.code, len(provider.requests)) == (4, 3)
    assert [run["usd"] for run in json.loads(result.out)["runs"]] == [0.6, 0.3]
    assert "$0.90 was spent" in result.text


@pytest.mark.exhaustive
def test_a_draft_keeps_to_the_budget(repo, provider):
    (repo.path / "feature_list.json").unlink()
    options = (*costing_30_cents(provider), "--max-usd", "0.5", "--spec", repo.path / "README")
    result = repo.command("init", repo.path, *options)
    assert (result.code, len(provider.requests)) == (2, 2) and "$0.60" in result.text


@pytest.mark.exhaustive
def test_the_judge_is_counted_and_a_model_with_no_price_is_named_at_the_start(repo, provider):
    judge = f'judge = "anthropic:claude-sonnet-4-5"\njudge_base_url = "{provider.url}"'
    repo.commit({"feature_list.json": [repo.feature("A", check=None)], "nightrun.toml": judge})
    provider.script = [provider.builds, {"text": "PASS"}]
    said = " ".join(repo.run(*provider.options()).text.split())
    assert said.count("No price is known for") == 1 and "for openai:mock" in said and "`max_tokens`" in said
    assert [(u["feature"], u["usd"]) for u in repo.events("usage")] == [("A", None), ("A", 0.000342)]


@pytest.mark.exhaustive
def test_the_course_measures_within_its_budget(provider, tmp_path):
    done = course(tmp_path, "measure", "formats", *costing_30_cents(provider), "--max-usd", "0.5")
    assert (done.returncode, len(provider.requests)) == (2, 2) and "$0.60 was spent" in done.stderr


@pytest.mark.exhaustive
def test_a_days_runs_share_one_budget(provider, tmp_path):
    options = (*costing_30_cents(provider), "--max-usd", "0.5", "--no-confine")
    done = course(tmp_path, "run", "2", "--reference", *options)
    assert (done.returncode, len(provider.requests)) == (0, 2) and "$0.60 was spent" in done.stderr


def test_no_control_code_of_a_models_program_reaches_the_terminal(capsys):
    from course.real_model import _copy_to_terminal

    show = _copy_to_terminal()
    for byte in "\x1b]0;title\x07\x1b[2J\x9b1mcafé\n".encode():
        show(bytes([byte]))
    shown = capsys.readouterr().err
    assert shown.endswith("café\n") and shown.removesuffix("\n").isprintable()


@pytest.mark.exhaustive
def test_refusals_end_the_night_with_the_alert(repo, provider, tmp_path):
    provider.script = [(200, {"choices": [{"message": {"refusal": "I cannot help with that."}}]}, {})]
    result = repo.run(*provider.options(), "--alert", f"cat > '{tmp_path}/alert'")
    assert (result.code, len(provider.requests)) == (5, 3)
    assert "I cannot help with that." in (tmp_path / "alert").read_text()
