"""Runs JupyterLab for a learner, with an extension that saves notebooks soon after each edit."""

# The environment variable with the server's private folder. If it is set in a kernel, `saving.js` is loaded.
SERVER_FOLDER = "NIGHTRUN_JUPYTER_FOLDER"
UNSAVED = "unsaved"  # this file exists in that folder if a page could not save before the server stopped
SAVE_SECONDS = 60  # how long a stopping server waits for the open pages to save
