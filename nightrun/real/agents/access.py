"""Goes once confinement.py imports from agent_access."""

from ..agent_access import agent_role as agent_role
