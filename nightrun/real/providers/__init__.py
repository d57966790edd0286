"""One module for each provider's API. A new one meets `chat.Provider`, and is named in `connect.py`."""
