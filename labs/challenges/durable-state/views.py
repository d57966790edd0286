"""The text that the lesson shows about the simulated disk."""

import inspect


def manual(kind: type) -> str:
    """Return a class's docstring, and the signatures and docstrings of its public methods."""
    methods = [method for name, method in vars(kind).items() if not name.startswith("_")]
    entries = [
        f"{method.__name__}{str(inspect.signature(method)).replace('self, ', '').replace('self', '')}\n"
        f"    {inspect.getdoc(method)}"
        for method in methods
    ]
    return "\n".join([f"{inspect.getdoc(kind)}\n", *entries])
