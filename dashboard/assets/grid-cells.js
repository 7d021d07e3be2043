// How a grid draws its cells, and keeps its page and sort. React builds a cell, so it is only text.
(() => {
  const readable = (value, exact) => {
    if (value === null || value === undefined) return "–";
    if (typeof value === "boolean") return value ? "yes" : "no";
    if (Array.isArray(value)) return value.map((item) => readable(item, exact)).join("; ");
    if (typeof value === "object") return JSON.stringify(value);
    if (typeof value !== "number") return value;
    if (exact) return value.toLocaleString("en", { maximumSignificantDigits: 17 });
    const whole = Number.isInteger(value) || Math.abs(value) >= 1000;
    return value.toLocaleString(
      "en",
      whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 },
    );
  };

  window.dashAgGridComponentFunctions = {
    Cell: ({ value, data, colDef, exact }) => {
      const href = value === null ? undefined : data.links[colDef.field];
      const text = readable(value, exact);
      const properties = { href, tabIndex: href && -1, title: text.length > 60 ? text : undefined };
      return React.createElement(href ? "a" : "span", { ...properties, className: "cell" }, text);
    },
    Grade: ({ value }) => React.createElement("span", { className: `grade ${value}` }, value),
    Outcome: ({ value }) =>
      React.createElement("span", { className: "outcome", "data-outcome": value }, value),
  };

  const PHONE_PX = 600;
  const PHONE_TEXT_PX = 130;
  const stateKeys = new WeakMap();

  // On a phone, long text wraps sooner, so that the first value stays on the screen.
  function fitPhone(api) {
    const isWide = (column) => column.cellRenderer === "Cell" && !column.type && column.minWidth > PHONE_TEXT_PX;
    const narrow = { minWidth: PHONE_TEXT_PX, wrapText: true, autoHeight: true };
    const columns = api.getGridOption("columnDefs");
    if (innerWidth > PHONE_PX || !columns.some(isWide)) return;
    api.setGridOption("columnDefs", columns.map((one) => (isWide(one) ? { ...one, ...narrow } : one)));
  }

  // A table with the same columns and number of rows is the same table, on Back and on reload too.
  window.pqbudgetKeepGrid = async (id) => {
    const api = await window.dash_ag_grid.getApiAsync(id).catch(() => null);
    if (!api || api.isDestroyed()) return;
    fitPhone(api);
    const headings = api.getColumns().map((column) => column.getColDef().headerName);
    const key = JSON.stringify([location.pathname, id.grid, headings, api.getGridOption("rowData").length]);
    const { sort = [], page = 0 } = JSON.parse(sessionStorage[key] ?? "{}");
    const isNew = !stateKeys.has(api);
    stateKeys.set(api, key);
    api.applyColumnState({ state: sort, defaultState: { sort: null } });
    api.paginationGoToPage(page);
    const remember = () => {
      if (api.isDestroyed()) return;
      const sorted = api.getColumnState().filter((column) => column.sort);
      sessionStorage[stateKeys.get(api)] = JSON.stringify({
        sort: sorted.map(({ colId, sort, sortIndex }) => ({ colId, sort, sortIndex })),
        page: api.paginationGetCurrentPage(),
      });
    };
    if (!isNew) return;
    api.addEventListener("sortChanged", remember);
    api.addEventListener("paginationChanged", ({ newPage }) => newPage && remember());
  };

  // The arrow keys move between cells, so Enter has to follow the link inside one.
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches(".ag-cell")) target.querySelector("a")?.click();
  });
})();
