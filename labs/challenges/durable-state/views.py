"""What the lesson shows."""

import inspect


def manual(kind: type) -> str:
    """A class's docstring and its methods' signatures and docstrings, without the code."""
    methods = [method for name, method in vars(kind).items() if not name.startswith("_")]
    entries = [
        f"{method.__name__}{str(inspect.signature(method)).replace('self, ', '').replace('self', '')}\n"
        f"    {inspect.getdoc(method)}"
        for method in methods
    ]
    return "\n".join([f"{inspect.getdoc(kind)}\n", *entries])
