"""Running JupyterLab for a learner, with an extension that saves their notebooks promptly."""

# The variable that names the server's private folder. A kernel that has it knows that `saving.js` is loaded.
SERVER_FOLDER = "NIGHTRUN_JUPYTER_FOLDER"
UNSAVED = "unsaved"  # a file in that folder, which says that a page could not save before the server stopped
SAVE_SECONDS = 60  # how long a stopping server waits for the open pages to save
