"""The one sandbox, for a night, for `course run --model` and for the grader. It is built on bubblewrap.

`sandbox.py` puts the parts together, and is the place to start reading.
"""

from .bubblewrap import require_bubblewrap, why_no_sandbox
from .hosts import allow_hosts_line
from .roles import CHECKS, MODEL, Role, agent_role
from .sandbox import Sandbox
from .settings import without_login

__all__ = [
    "CHECKS",
    "MODEL",
    "Role",
    "Sandbox",
    "agent_role",
    "allow_hosts_line",
    "require_bubblewrap",
    "why_no_sandbox",
    "without_login",
]
