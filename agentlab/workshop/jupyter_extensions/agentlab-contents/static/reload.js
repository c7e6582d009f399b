// JupyterLab does not notice that an open file has changed on disk, and checks rewrite Contents.md.
(() => {
  async function reloadContents(app) {
    for (const { context, isVisible } of app.shell.widgets("main")) {
      if (!isVisible || !context?.isReady || !/(^|\/)Contents\.md$/.test(context.path)) continue;
      const onDisk = await app.serviceManager.contents.get(context.path, { content: false });
      const changed = onDisk.last_modified !== context.contentsModel.last_modified;
      if (changed && !context.model.dirty) await context.revert();
    }
  }

  const plugin = {
    id: "agentlab-contents:reload",
    autoStart: true,
    activate(app) {
      const reload = () => document.hidden || reloadContents(app).catch(() => {});
      app.shell.currentChanged?.connect(reload);
      setInterval(reload, 3000); // for a page that is open beside a notebook
    },
  };

  // What JupyterLab expects of a prebuilt extension. This one imports nothing, so it has no build.
  (window._JUPYTERLAB ??= {})["agentlab-contents"] = {
    init() {},
    get: async () => () => ({ __esModule: true, default: plugin }),
  };
})();
