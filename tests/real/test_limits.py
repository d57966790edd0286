"""The feature list and the settings: past a stated limit, or badly pasted, one sentence names the cause."""

import json

import pytest

from nightrun.core.types import HarnessError
from nightrun.real.config import read_config
from nightrun.real.feature_list import FeatureList

SETTINGS = {
    "nested lists": ("protected = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
    "nested tables": ("a = " + "{a = " * 5000 + "1" + "}" * 5000, "nested too deeply"),
    "a dotted key": ("a." * 30000 + "b = 1", "nested too deeply"),
    "a quoted heading": ("[" + '"a" . ' * 9000 + "b]", "nested too deeply"),
    "digits": ("max_steps = " + "9" * 5000, "limit for a number"),
    "hexadecimal digits": ("version = 0x" + "f" * 5000, "`version`: the value is larger than"),
    "a float": ("max_hours = 1e308", "`max_hours`: the value is larger than"),
    "a NUL": ('readable = ["a\\u0000"]', "`readable`: the value contains a NUL"),
    "a fence": ("```toml\nmax_steps = 1\n```\n", "Markdown fence"),
    "a no-break space": ("# Mine\nmax_steps =\xa01\n", "line 2.* no-break space"),
    "size": ("# " + "x" * 100_000, "larger than 100,000 bytes"),
}
LISTS = {
    "size": (" " * 5_000_001, "larger than 5,000,000 bytes"),
    "curly quotes": ("[\n{\u201cdescription\u201d: 1}]", "line 2.* curly quotes"),
    "features": (json.dumps([{"description": "a"}] * 5001), "5,001 features, and the limit is 5,000"),
    "nesting": ('[{"description": "a", "x": ' + "[" * 49 + "]" * 49 + "}]", "the limit is 50 levels"),
    "recursion": ("[" * 200_000, "the limit is 50 levels"),
    "digits": ('[{"description": "a", "id": ' + "9" * 5000 + "}]", "thousands of digits"),
    "id": (json.dumps([{"description": "a", "id": "é" * 101}]), 'entry 1, "id": it has 202 bytes'),
    "check": (json.dumps([{"description": "a", "check": "x" * 100_001}]), '"check": it has 100,001 bytes'),
}


@pytest.mark.parametrize("case", SETTINGS)
def test_settings_past_a_limit_get_one_line(case, tmp_path):
    text, cause = SETTINGS[case]
    (tmp_path / "nightrun.toml").write_text(text)
    with pytest.raises(HarnessError, match=cause) as refusal:
        read_config(tmp_path)
    assert "nightrun.toml" in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize("case", LISTS)
def test_a_list_past_a_limit_gets_one_line(case, tmp_path):
    text, cause = LISTS[case]
    (tmp_path / "feature_list.json").write_text(text)
    with pytest.raises(HarnessError, match=cause) as refusal:
        FeatureList(tmp_path)
    assert "feature_list.json" in str(refusal.value) and "\n" not in str(refusal.value)


def test_files_at_the_limits_are_read(tmp_path):
    deep = {"id": "x" * 200, "description": "a", "check": "x" * 100_000, "x": json.loads("[" * 48 + "]" * 48)}
    (tmp_path / "feature_list.json").write_text(json.dumps([deep, *[{"description": "a"}] * 4999]))
    task = "Do it well. " * 1000
    (tmp_path / "nightrun.toml").write_text(f'task = "{task}"\ncommand_timeout = 1e19')
    assert len(FeatureList(tmp_path).features) == 5000 and read_config(tmp_path).task == task
    config = read_config(tmp_path, step_timeout=1e300)
    assert config.settings().command_seconds == config.step_timeout == 1_000_000
