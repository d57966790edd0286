"""The sandbox that nights and the grader share. Start reading at `sandbox.py`, which joins the parts."""
