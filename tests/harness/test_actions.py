import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightrun.core.types import Action
from nightrun.loop.actions import ToolError, parse_reply, render_action

LINES = st.lists(st.sampled_from(["", "x = 1", "```", "````py", "  ```", "@finish F01", "笔记"]))
BLOCKS = st.lists(LINES.map(lambda lines: "".join(f"{line}\n" for line in lines)), max_size=2).map(tuple)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.builds(Action, st.just("edit"), st.sampled_from(["", "a b.py"]), BLOCKS), max_size=3))
def test_rendered_actions_are_read_back(actions):
    assert parse_reply("Some talk.\n" + "\n".join(map(render_action, actions))) == actions


def test_a_reply_cut_off_inside_a_block_gives_no_action():
    with pytest.raises(ToolError, match="none of it was applied"):
        parse_reply("@run true\n@write a.py\n```\nhalf a fi")
