// Sends the files that are dropped on a drop zone, or picked through it, and renames or removes campaigns.
(() => {
  const LINES_IN_NOTICE = 3;
  const notice = () => document.getElementById("notice");
  const tell = (lines) => (notice().textContent = lines.join("\n"));
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const promised = (start) => new Promise((resolve, reject) => start(resolve, reject));

  async function filesIn(entry) {
    if (entry.isFile) return [[entry.fullPath.slice(1), await promised((...to) => entry.file(...to))]];
    const reader = entry.createReader();
    const files = [];
    // A reader hands out a folder in batches, and ends with an empty one.
    for (let batch; (batch = await promised((...to) => reader.readEntries(...to))).length; ) {
      for (const child of batch) files.push(...(await filesIn(child)));
    }
    return files;
  }

  function buttons(actions) {
    const row = element("div", { className: "buttons" });
    for (const [textContent, onclick] of Object.entries(actions)) {
      row.append(element("button", { textContent, onclick, className: "button" }));
    }
    return row;
  }

  // The first action has the focus, and each closes the dialog.
  function openDialog(textContent, actions) {
    const dialog = element("dialog", { onclose: () => dialog.remove() });
    const row = buttons(actions);
    row.onclick = ({ target }) => target !== row && dialog.close();
    dialog.append(element("p", { textContent, tabIndex: 0 }), row);
    document.body.append(dialog);
    dialog.showModal();
    row.firstChild.focus();
    return dialog;
  }

  let report = sessionStorage.uploadReport;
  const openReport = (text = "Nothing was uploaded in this tab.") => openDialog(text, { Close: null });

  function keepReport(lines) {
    report = lines.join("\n\n");
    try {
      sessionStorage.uploadReport = report;
    } catch {
      // A report over the browser's quota lasts until the page is reloaded.
      sessionStorage.removeItem("uploadReport");
    }
  }

  function show({ lines, go }, actions = {}) {
    if (go) window.dash_clientside.pqbudget.go(go);
    tell(lines.slice(0, LINES_IN_NOTICE));
    const more = lines.length - LINES_IN_NOTICE;
    const close = Object.keys(actions).length && !actions.Open ? "Cancel" : "Close";
    if (more > 0) actions[`Whole report (${more} more lines)`] = () => openReport(lines.join("\n\n"));
    if (lines.length) notice().append(buttons({ ...actions, [close]: () => tell([]) }));
  }

  async function change(address, asked) {
    const headers = { "Content-Type": "application/json" };
    try {
      const body = JSON.stringify(asked);
      show(await (await fetch(address, { method: "POST", headers, body })).json());
    } catch {
      tell(["Nothing was changed. Check that pqbudget is still running, and try again."]);
    }
  }

  function askName(campaign) {
    const input = element("input", { value: campaign, ariaLabel: "New name" });
    const Rename = () => change("/rename", { campaign, name: input.value.trim() });
    const dialog = openDialog(`Rename the campaign ${campaign}:`, { Rename, Cancel: null });
    dialog.lastChild.before(input);
    input.onkeydown = ({ key }) => key === "Enter" && (Rename(), setTimeout(() => dialog.close()));
    input.select();
  }

  document.addEventListener("click", ({ target }) => {
    const { question, remove: campaign, rename } = target.dataset;
    if (target.matches(".last-report")) openReport(report);
    if (rename) askName(rename);
    if (campaign) openDialog(question, { Cancel: null, Remove: () => change("/remove", { campaign }) });
  });

  // fetch() cannot tell how much of a body has been sent.
  const post = (address, body, onprogress) =>
    promised((resolve, onerror) => {
      const request = Object.assign(new XMLHttpRequest(), { onerror, responseType: "json" });
      request.onload = () => resolve(request);
      request.upload.onprogress = onprogress;
      request.open("POST", address);
      request.send(body);
    });

  const typedName = () => document.getElementById("upload-campaign")?.value ?? "";

  async function send(zone, files, campaign = typedName(), answer = "") {
    const { address, mostBytes, tooLarge } = zone.dataset;
    if (files.reduce((sum, [, file]) => sum + file.size, 0) > mostBytes) return tell([tooLarge]);
    const body = new FormData();
    body.append("campaign", campaign);
    body.append("answer", answer);
    files.forEach(([name, file]) => body.append("files", file, name));
    const [startedAt, bar] = [location.href, element("progress", { ariaLabel: "Upload" })];
    const say = (text) => notice().replaceChildren(`${text} You can keep working. `, bar);
    say("Uploading…");
    try {
      const response = await post(address, body, ({ loaded, total }) => {
        if (loaded < total) return (bar.value = loaded / total);
        bar.removeAttribute("value");
        say(`Reading ${files.length === 1 ? files[0][0] : `${files.length} files`}…`);
      });
      if (response.status === 413) return tell([tooLarge]);
      const reply = response.response;
      if (address === "/upload/logs") keepReport(reply.lines);
      const answers = Object.entries(reply.answers ?? {});
      const resend = ([chosen, label]) => [label, () => send(zone, files, campaign, chosen)];
      const actions = Object.fromEntries(answers.map(resend));
      // A visitor who has moved on meanwhile stays where they are.
      const mustAsk = reply.go && location.href !== startedAt;
      if (mustAsk) actions.Open = () => show(reply);
      const lines = mustAsk && !reply.lines.length ? ["The upload is read."] : reply.lines;
      show({ lines, go: !mustAsk && reply.go }, actions);
      if (answers.length) notice().querySelector("button").focus();
    } catch {
      tell(["The upload failed. Check that pqbudget is still running, and try again."]);
    }
  }

  const named = (files) => [...files].map((file) => [file.name, file]);

  function onZone(type, handle) {
    document.addEventListener(type, (event) => {
      const zone = event.target.closest?.(".drop");
      if (!zone) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      handle?.(zone, event);
    });
  }

  onZone("dragover");
  onZone("dragleave");
  onZone("click", (zone) => {
    const picker = element("input", { type: "file", multiple: true });
    picker.onchange = () => send(zone, named(picker.files));
    picker.click();
  });
  onZone("drop", async (zone, { dataTransfer }) => {
    const entries = [...dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const plainFiles = named(dataTransfer.files);
    send(zone, entries.length ? (await Promise.all(entries.map(filesIn))).flat() : plainFiles);
  });
})();
