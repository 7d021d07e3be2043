// Keeps the address bar, the controls and the panels in step. The address is the only state.
(() => {
  const dash = (window.dash_clientside = window.dash_clientside || {});
  const TYPING_PAUSE_MS = 500;
  const current = () => new URLSearchParams(location.search);
  const same = (a, b) => JSON.stringify([...a].sort()) === JSON.stringify([...b].sort());
  const all = (selector) => document.querySelectorAll(selector);
  const place = () => location.pathname + location.search;

  let visits = 0;
  let shownPlace; // Where the page on the screen belongs; unset while another one loads.
  let editsScenario = false;
  let pickParameters = [];
  let touched = false; // Controls also report their first value, which is no step to undo.
  let typedIn; // All that is typed into one field is one step.
  let typingTimer;
  let fragment = ""; // The element that takes the focus once it has loaded.

  const route = () => ({ path: location.pathname, search: location.search, visit: `${++visits}` });
  const publish = () => dash.set_props("search", { data: `${current()}` });

  function showAddress() {
    clearTimeout(typingTimer);
    shownPlace = typedIn = undefined;
    document.getElementById("notice").textContent = "";
    dash.set_props("route", { data: route() });
    markStale();
  }

  function go(address) {
    history.pushState(null, "", address);
    showAddress();
  }

  function writeAddress(search, isStep) {
    const address = location.pathname + (search && `?${search}`) + (isStep ? "" : location.hash);
    history[isStep ? "pushState" : "replaceState"](null, "", address);
    shownPlace = place();
    if (editsScenario) rememberProduct(search);
    all("a[data-scenario]").forEach(refresh);
    markStale();
  }

  function rememberProduct(search) {
    const isCarried = ([name]) => /^scenario$|\./.test(name) || pickParameters.includes(name);
    sessionStorage.scenario = new URLSearchParams([...new URLSearchParams(search)].filter(isCarried));
  }

  function setParameter(name, given, field) {
    const values = given.filter((value) => value.trim() !== "");
    const parameters = current();
    if (!shownPlace || same(parameters.getAll(name), values)) return;
    parameters.delete(name);
    values.forEach((value) => parameters.append(name, value));
    writeAddress(`${parameters}`, field ? field !== typedIn : touched);
    typedIn = field;
    clearTimeout(typingTimer);
    field ? (typingTimer = setTimeout(publish, TYPING_PAUSE_MS)) : publish();
  }

  function fits(search, ignores, wanted = location.search) {
    const watched = (one) => [...new URLSearchParams(one)].filter(([key]) => !ignores.includes(key));
    return same(watched(search), watched(wanted));
  }

  // A panel says which address it answers. Under any other, it is stale.
  function markStale() {
    for (const panel of all(".panel[data-answers]")) {
      const { search, ignores } = JSON.parse(panel.dataset.answers);
      panel.ariaBusy = shownPlace && fits(search, ignores) ? null : "true";
    }
    all("main a[download]").forEach(refresh);
    window.pqbudgetEcho?.();
  }

  function focusFragment() {
    const target = fragment && document.getElementById(fragment);
    if (!target) return;
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView();
    // A panel above the target would still move it.
    if (!document.querySelector(".pending")) fragment = "";
  }

  new MutationObserver(() => {
    markStale();
    focusFragment();
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["data-answers"] });

  dash.pqbudget = {
    go,
    start: route,

    shown({ path, search, title, hasScenario, picks = [] }) {
      document.title = `${title} · pqbudget`;
      [editsScenario, pickParameters, touched] = [hasScenario, picks, false];
      writeAddress(search, false);
      publish();
      for (const link of all("header nav a")) {
        link.ariaCurrent = link.pathname === path ? "page" : null;
      }
      setTimeout(() => {
        fragment = location.hash.slice(1);
        focusFragment();
      }, 100);
    },

    controlChanged() {
      // A new page reports all of its controls at once. So do two quick edits on a slow computer.
      const { triggered } = dash.callback_context;
      if (triggered.length > 1 && !touched) return;
      for (const { prop_id, value } of triggered.filter((one) => one.prop_id.startsWith("{"))) {
        const { parameter } = JSON.parse(prop_id.slice(0, prop_id.lastIndexOf(".")));
        setParameter(parameter, [value ?? []].flat().map(String));
      }
    },

    formUpdated(updates) {
      for (const [id, properties] of updates) {
        const shown = window.dash_component_api.getLayout(id)?.props;
        const differs = ([name, value]) => JSON.stringify(shown[name]) !== JSON.stringify(value);
        if (shown && Object.entries(properties).some(differs)) dash.set_props(id, properties);
      }
      return dash.no_update;
    },

    pointClicked(_, grids) {
      const { triggered, triggered_id: id } = dash.callback_context;
      const datum = triggered[0]?.value?.points?.[0]?.customdata;
      if (!id?.sets || datum === undefined) return;
      const clicked = String([datum].flat()[0]);
      const before = id.toggles ? current().getAll(id.sets) : [];
      const ids = before.includes(clicked) ? before.filter((v) => v !== clicked) : [...before, clicked];
      // Dash reports only changes, and would miss a second click on the same point.
      dash.set_props(id, { clickData: null });
      setParameter(id.sets, ids);
      for (const grid of grids.filter(({ selects }) => selects === id.sets)) {
        dash.set_props(grid, { selectedRows: { ids } });
      }
    },

    // The address may have changed while the rows were on their way.
    rowsArrived(_, id) {
      window.pqbudgetKeepGrid(id);
      return id.selects ? { ids: current().getAll(id.selects) } : dash.no_update;
    },

    rowsSelected() {
      const { triggered, triggered_id: id } = dash.callback_context;
      const rows = triggered[0]?.value;
      if (!id?.selects || !Array.isArray(rows)) return;
      // A selected row that a filter hides stays selected.
      const api = window.dash_ag_grid.getApi(id);
      const hidden = current().getAll(id.selects).filter((value) => !api?.getRowNode(value));
      setParameter(id.selects, [...new Set([...hidden, ...rows.map((row) => row.id)])]);
    },

    viewChanged(search, panels) {
      if (typeof search !== "string") return;
      for (const panel of panels.filter((one) => !fits(one.search, one.ignores, search))) {
        dash.set_props({ type: "panel-view", name: panel.name }, { data: { ...panel, search } });
      }
    },
  };

  // Each keystroke reaches the address at once, so that a link or a download never misses it.
  document.addEventListener("input", ({ target }) => {
    if (target.matches("input[name], .form textarea")) setParameter(target.name, [target.value], target);
  });
  document.addEventListener("change", ({ target }) => {
    if (target.matches("textarea[name]")) setParameter(target.name, [target.value]);
    typedIn = undefined;
  });
  for (const type of ["pointerdown", "keydown", "wheel"]) {
    addEventListener(type, () => ([touched, fragment] = [true, ""]), { capture: true, passive: true });
  }

  // A link that is copied, or opened in another tab, must be of the current view too.
  function refresh(link) {
    if (link.pathname.startsWith("/download/")) link.search = location.search;
    if ("scenario" in link.dataset) {
      const own = new URL(link.dataset.scenario, location).searchParams;
      // A grade on a page without a product is about measurements, not about the product.
      const isAboutProduct = editsScenario || !link.matches(".grade");
      const product = new URLSearchParams(isAboutProduct ? sessionStorage.scenario : "");
      link.search = new URLSearchParams([...[...product].filter(([name]) => !own.has(name)), ...own]);
    }
    for (const name of link.dataset.keeps?.split(" ") ?? []) {
      const parameters = new URLSearchParams(link.search);
      parameters.delete(name);
      current().getAll(name).forEach((value) => parameters.append(name, value));
      link.search = parameters;
    }
  }

  // Files go into the product as it stands, too.
  for (const type of ["click", "drop"]) {
    addEventListener(type, ({ target }) => {
      const zone = target.closest?.(".form .drop");
      if (zone) zone.dataset.address = `/upload/scenario?page=${location.pathname.slice(1)}&${current()}`;
    }, true);
  }

  const ownLink = ({ target }) => {
    const link = target.closest("a[href]:not([href^='#'])");
    return link?.protocol === location.protocol && link.host === location.host ? link : null;
  };
  for (const type of ["pointerover", "focusin"]) {
    document.addEventListener(type, (event) => ownLink(event) && refresh(ownLink(event)));
  }
  document.addEventListener("click", (event) => {
    const link = ownLink(event);
    if (!link) return;
    refresh(link);
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (link.pathname.startsWith("/download/")) return window.pqbudgetDownload(link.href);
    // A stale panel's links would undo the edit.
    if (link.closest(".panel[aria-busy]")) return;
    go(link.href);
    if (link.hash) return;
    scrollTo(0, 0);
    document.getElementById("page").focus({ preventScroll: true });
  });
  addEventListener("popstate", () => place() === shownPlace || showAddress());
})();
