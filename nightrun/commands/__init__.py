"""The commands that need no model: `demo`, `status` and `report`."""
