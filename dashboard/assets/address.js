// Keeps the address bar and the page in step. The address is the only state.
(() => {
  const dash = (window.dash_clientside = window.dash_clientside || {});
  const SCENARIO_PAGES = ["/choose", "/handshake", "/battery"];
  const isScenarioKey = (name) => name === "scenario" || name.includes(".");
  const current = () => new URLSearchParams(location.search);
  const same = (a, b) => JSON.stringify([...a].sort()) === JSON.stringify([...b].sort());
  let visits = 0;
  let lastScenario = "";

  const route = () => ({ path: location.pathname, search: location.search, visit: `${++visits}` });
  const showAddress = () => dash.set_props("route", { data: route() });

  function go(address) {
    document.getElementById("notice").textContent = "";
    history.pushState(null, "", address);
    showAddress();
  }

  function replaceSearch(parameters) {
    const search = `${parameters}`;
    history.replaceState(null, "", location.pathname + (search && `?${search}`) + location.hash);
    if (SCENARIO_PAGES.includes(location.pathname)) {
      lastScenario = `${new URLSearchParams([...parameters].filter(([name]) => isScenarioKey(name)))}`;
    }
    for (const link of document.querySelectorAll("header nav a")) {
      if (SCENARIO_PAGES.includes(link.pathname)) link.search = lastScenario;
    }
  }

  function setParameter(name, values) {
    const parameters = current();
    if (same(parameters.getAll(name), values)) return;
    parameters.delete(name);
    values.forEach((value) => parameters.append(name, value));
    replaceSearch(parameters);
    dash.set_props("search", { data: `${parameters}` });
  }

  function watched(search, ignores) {
    return [...new URLSearchParams(search)].filter(([name]) => !ignores.includes(name));
  }

  dash.pqbudget = {
    go,
    start: route,

    shown({ path, search, title }) {
      document.title = `${title} · pqbudget`;
      replaceSearch(new URLSearchParams(search));
      dash.set_props("search", { data: search });
      for (const link of document.querySelectorAll("header nav a")) {
        link.ariaCurrent = link.pathname === path ? "page" : null;
      }
      setTimeout(() => document.getElementById(location.hash.slice(1))?.scrollIntoView(), 300);
    },

    controlChanged() {
      const { triggered, inputs_list } = dash.callback_context;
      if (triggered.length !== 1) return;
      const { parameter } = dash.callback_context.triggered_id ?? {};
      const input = inputs_list[0].find(({ id }) => id.parameter === parameter);
      if (!input) return;
      const values = [input.value ?? []].flat().map(String);
      setParameter(parameter, values.filter((value) => value.trim() !== ""));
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
    rowsArrived: (_, { selects }) => (selects ? { ids: current().getAll(selects) } : dash.no_update),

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
      for (const panel of panels) {
        if (same(watched(panel.search, panel.ignores), watched(search, panel.ignores))) continue;
        dash.set_props({ type: "panel-view", name: panel.name }, { data: { ...panel, search } });
      }
    },
  };

  const isDownload = (link) => link?.pathname.startsWith("/download/");
  const refresh = (link) => link.setAttribute("href", link.pathname + location.search);

  // A download that is copied, or opened in another tab, must be of the current view too.
  document.addEventListener("pointerdown", ({ target }) => {
    if (isDownload(target.closest("a"))) refresh(target.closest("a"));
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/'], header nav a");
    if (!link) return;
    if (isDownload(link)) {
      refresh(link);
    } else if (!(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      go(link.href);
      scrollTo(0, 0);
      document.getElementById("page").focus({ preventScroll: true });
    }
  });
  addEventListener("popstate", showAddress);
})();
