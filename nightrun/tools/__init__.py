"""What the model can call, shaped to protect its attention. The seventh tool, finish, is an operation."""

from .files import edit, list_folder, read, search, write
from .shell import run_shell

TOOLS = {"read": read, "write": write, "edit": edit, "list": list_folder, "search": search, "run": run_shell}
