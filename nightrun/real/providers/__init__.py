"""One module for each provider's API. To add one, implement `chat.Provider` and list it in `connect.py`."""
