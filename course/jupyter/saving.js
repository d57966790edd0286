// A JupyterLab extension that saves open documents soon after each edit. saving.py is its server side.
//
// JupyterLab's own autosave does not work with a short interval. It starts a save while the previous save is still
// running, and then reports that the file has changed on disk. After one slow save, it also waits ten times as long.
//
// The extension imports nothing, so it needs no build: the last lines register it as a bundler would.
(() => {
  const SAVE_DELAY_MS = 1000;
  const RECONNECT_MS = 2000;
  const contexts = new Set(); // one for each open document
  let socket;

  const isConnected = () => socket.readyState === WebSocket.OPEN;
  const wantsAutosave = (app) => app.commands.isToggled("docmanager:toggle-autosave");

  function tellServer(message) {
    if (isConnected()) socket.send(JSON.stringify(message));
  }

  // Makes each save of the document wait for the previous save, including saves that JupyterLab starts.
  function queueSaves(context) {
    const save = context.save.bind(context);
    let previous = Promise.resolve();
    let edited = false;
    context.model.contentChanged.connect(() => (edited = true));
    async function saveNow() {
      if (context.isDisposed) return;
      edited = false;
      await save();
      if (edited && !context.isDisposed) context.model.dirty = true; // JupyterLab 4.4 forgets an edit made meanwhile
    }
    context.save = () => (previous = previous.then(saveNow, saveNow));
  }

  async function saveIfEdited(context) {
    if (!context.isDisposed && context.isReady && context.model.dirty && context.contentsModel.writable) {
      await context.save();
    }
  }

  function saveAfterEdits(app, context) {
    let isScheduled = false;
    function schedule() {
      if (!isScheduled) setTimeout(save, SAVE_DELAY_MS);
      isScheduled = true;
    }
    async function save() {
      let tryAgain = wantsAutosave(app);
      try {
        if (wantsAutosave(app) && isConnected()) await saveIfEdited(context);
      } catch {
        tryAgain = false; // JupyterLab has shown the error, or its dialog was cancelled. The next edit tries again
      }
      isScheduled = false;
      if (tryAgain && !context.isDisposed && context.model.dirty) schedule();
    }
    context.model.contentChanged.connect(schedule);
  }

  // The server asks for this before it stops.
  async function saveAll(app) {
    const results = await Promise.allSettled(wantsAutosave(app) ? [...contexts].map(saveIfEdited) : []);
    tellServer({ finished: results.every(({ status }) => status === "fulfilled") });
  }

  function connect(app) {
    const { wsUrl, appendToken, token } = app.serviceManager.serverSettings;
    const query = appendToken && token ? `?token=${encodeURIComponent(token)}` : "";
    socket = new WebSocket(`${wsUrl.replace(/\/$/, "")}/nightrun/saving${query}`);
    socket.onmessage = () => saveAll(app);
    socket.onclose = () => setTimeout(() => connect(app), RECONNECT_MS);
  }

  // `lab.restore` sends a text for the answer cell, since a kernel can change only the cell that is running.
  function fillAnswerCellOnRequest(panel) {
    panel.sessionContext.iopubMessage.connect((_, message) => {
      const source = message.content.metadata?.nightrun?.answer;
      if (typeof source !== "string") return;
      const notebook = panel.model.sharedModel;
      const cell = notebook.cells.find((each) => each.id === "answer" || each.metadata.nbgrader?.grade_id === "answer");
      if (!cell) {
        notebook.insertCell(panel.content.activeCellIndex, { cell_type: "code", id: "answer", source });
        return;
      }
      tellServer({ replaced: cell.getSource(), path: panel.context.path }); // it may not have been saved yet
      cell.setSource(source);
      cell.setOutputs([]);
    });
  }

  function activate(app) {
    connect(app);
    function watch(_widget, context) {
      if (contexts.has(context)) return; // a second view of one document
      contexts.add(context);
      context.disposed.connect(() => contexts.delete(context));
      queueSaves(context);
      saveAfterEdits(app, context);
    }
    app.docRegistry.addWidgetExtension("Editor", { createNew: watch });
    app.docRegistry.addWidgetExtension("Notebook", { createNew: watch });
    app.docRegistry.addWidgetExtension("Notebook", { createNew: fillAnswerCellOnRequest });
    // Only a manual save creates a version. Autosave would create a version for every few keystrokes.
    app.commands.commandExecuted.connect((_, { id, result }) => {
      if (id !== "docmanager:save" && id !== "docmanager:save-all") return;
      result.then(() => tellServer({ saved: [...contexts].map((context) => context.path) }), () => {});
    });
  }

  const plugin = { id: "nightrun-saving:plugin", autoStart: true, activate };
  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB["nightrun-saving"] = { init() {}, get: async () => () => ({ __esModule: true, default: plugin }) };
})();
