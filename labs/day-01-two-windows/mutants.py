"""Day 1's mutants: plausible mistakes in `run_windows`, each with the check that must catch it."""

import ast
import textwrap

from grader.mutating import Change, Mutant, first_of, replace, rewrite, seam


def hoist_the_reset(source: str) -> str | None:
    """Move the line that empties the transcript out of the loop, so that it runs only once."""
    for function in ast.walk(ast.parse(source)):
        if not isinstance(function, ast.FunctionDef):
            continue
        for loop in (node for node in function.body if isinstance(node, ast.For | ast.While)):
            # The transcript is whatever this loop hands to `fit`, by any name.
            names = {
                ast.unparse(argument)
                for call in ast.walk(loop)
                if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(".fit")
                for argument in [*call.args[1:], *(k.value for k in call.keywords if k.arg == "transcript")]
            }
            if len(names) == 1 and (hoisted := _hoist(source, function, loop, names.pop())):
                return hoisted
    return None


def _hoist(source: str, function: ast.FunctionDef, loop: ast.stmt, name: str) -> str | None:
    statements = (node for node in ast.walk(loop) if isinstance(node, ast.stmt))
    edits = {node: rest for node in statements if (rest := _without_reset(node, name)) is not None}
    if not edits or not name.isidentifier():
        return None
    lines = rewrite(source, dict(edits.items())).split("\n")
    earlier = [node for before in function.body[: function.body.index(loop)] for node in ast.walk(before)]
    if not any(isinstance(node, ast.Assign | ast.AnnAssign) and _assigns(node, name) for node in earlier):
        lines.insert(loop.lineno - 1, f"{lines[loop.lineno - 1][: loop.col_offset]}{name} = []")
    return "\n".join(lines)


def _assigns(node: ast.Assign | ast.AnnAssign, name: str) -> bool:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return node.value is not None and name in map(ast.unparse, targets)


def _without_reset(node: ast.stmt, name: str) -> str | None:
    """Return the statement without the part that empties `name`, or None if it has no such part."""

    def empties(target: ast.expr, value: ast.expr) -> bool:
        return ast.unparse(target) in (name, f"{name}[:]") and ast.unparse(value) in ("[]", "list()")

    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            kept = [pair for pair in zip(targets, values, strict=True) if not empties(*pair)]
            if len(kept) < len(targets):
                return " = ".join(", ".join(map(ast.unparse, side)) for side in zip(*kept, strict=True))
        case ast.Assign([target], value) if empties(target, value):
            return ""
        case ast.AnnAssign(target, _, ast.expr() as value) if empties(target, value):
            return ""
        case ast.Expr() | ast.Delete() if ast.unparse(node) in (f"{name}.clear()", f"del {name}[:]"):
            return ""
    return None


def with_operations(methods: str, size: str = "windows, steps") -> Change:
    """Return a change that gives the answer the real operations, with these methods replaced."""
    return seam(
        "def run_windows(ops, windows, steps):\n"
        "    class Changed:\n"
        f"{textwrap.indent(textwrap.dedent(methods).strip(), ' ' * 8)}\n\n"
        "        def __getattr__(self, name):\n"
        "            return getattr(ops, name)\n\n"
        f"    unmutated(Changed(), {size})"
    )


MUTANTS = [
    Mutant(
        "no-transcript-reset",
        "The transcript is never emptied, so a new window still sees the steps of the previous window.",
        caught_by="transcript-is-reset",
        change=first_of(
            hoist_the_reset,
            with_operations(
                """
                # Your loop runs as one long window, so it empties its transcript only once.
                taken = 0

                def fit(self, opening, transcript):
                    if self.taken and self.taken % steps == 0:
                        opening = ops.open_window()
                    self.taken += 1
                    return ops.fit(opening, transcript)
                """,
                size="min(windows, 1) if steps else windows, windows * steps",
            ),
        ),
    ),
    Mutant(
        "wrong-marker",
        "A finished feature is marked with a word that the model does not recognise.",
        caught_by="marker",
        change=first_of(
            replace("marker = DONE", 'marker = "finished"'),
            with_operations(
                """
                def fit(self, opening, transcript):
                    reworded = [entry.replace(" DONE\\n", " finished\\n") for entry in transcript]
                    return ops.fit(opening, reworded)
                """
            ),
        ),
    ),
    Mutant(
        "unverified-is-done",
        "Any step that did not fail is marked DONE, even a step that nobody checked.",
        caught_by="unverified",
        change=first_of(
            replace(
                "DONE if result.verdict is Verdict.PASSED", "DONE if result.verdict is not Verdict.FAILED"
            ),
            with_operations(
                """
                def verify(self, step):
                    from harness.core.types import Verdict, VerifyResult

                    result = ops.verify(step)
                    return VerifyResult(Verdict.PASSED) if result.verdict is Verdict.NOT_VERIFIED else result
                """
            ),
        ),
    ),
    Mutant(
        "fit-ignored",
        "`fit` is called, but its result is ignored.",
        caught_by="context-uses-fit",
        change=first_of(
            replace("opening, transcript = ops.fit(", "ops.fit("),
            with_operations(
                """
                def fit(self, opening, transcript):
                    ops.fit(opening, transcript)
                    return opening, transcript
                """
            ),
        ),
    ),
    Mutant(
        "fit-forgotten",
        "The result of `fit` is used for only one context. The next step uses the old, longer text again.",
        caught_by="fit-lasts",
        change=with_operations(
            """
            def fit(self, opening, transcript):
                self.fitted = ops.fit(opening, transcript)
                return opening, transcript

            def build_context(self, opening, transcript):
                return ops.build_context(*self.fitted)
            """
        ),
    ),
    Mutant(
        "stale-opening",
        "Every window is given the first window's opening.",
        caught_by="opening",
        change=with_operations(
            """
            first = None

            def open_window(self):
                opening = ops.open_window()
                self.first = self.first or opening
                return self.first
            """
        ),
    ),
    Mutant(
        "last-entry-only",
        "Each entry replaces the transcript, instead of being added to it.",
        caught_by="transcript-grows",
        change=with_operations(
            """
            def fit(self, opening, transcript):
                return ops.fit(opening, transcript[-1:])
            """
        ),
    ),
    Mutant(
        "silent-truncation",
        "Only the last five entries are kept, and nothing records that the older entries were removed.",
        caught_by="transcript-grows",
        change=with_operations(
            "def fit(self, opening, transcript):\n    return ops.fit(opening, transcript[-5:])"
        ),
    ),
    Mutant(
        "raw-output",
        "The entry contains the tools' raw output instead of the recorded observation.",
        caught_by="entry",
        change=first_of(
            replace("{observation}", "{step.output}"),
            with_operations(
                """
                def record(self, step, result):
                    ops.record(step, result)
                    return step.output
                """
            ),
        ),
    ),
    Mutant(
        "one-step-short",
        "Each window ends one step early.",
        caught_by="steps-are-counted",
        change=first_of(
            replace("range(steps)", "range(1, steps)"),
            seam(
                """
                def run_windows(ops, windows, steps):
                    unmutated(ops, windows, max(steps - 1, 0))
                """
            ),
        ),
    ),
    Mutant(
        "swallowed-stop",
        "The loop catches `Stop`, so its caller never learns why the run ended.",
        caught_by="stop",
        change=seam(
            """
            def run_windows(ops, windows, steps):
                from harness.core.types import Stop

                try:
                    unmutated(ops, windows, steps)
                except Stop:
                    return
            """
        ),
    ),
]
