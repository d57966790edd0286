"""Six tools for the model, all with short answers. `Operations.apply` handles the seventh tool, `finish`."""

from .files import edit, list_folder, read, search, write
from .shell import run_shell

TOOLS = {"read": read, "write": write, "edit": edit, "list": list_folder, "search": search, "run": run_shell}
