// Saves a plot as SVG, and the cells that a table shows as CSV or LaTeX.
(() => {
  const words = (element) => element.innerText.replace(/\s+/g, " ").trim();

  function cellsOfTable(table) {
    const [headings, ...rows] = [...table.rows].map((row) =>
      [...row.cells].map((cell) => {
        const links = [...cell.querySelectorAll(".links")];
        return links.reduce((text, one) => text.replace(words(one), ""), words(cell)).trim();
      }),
    );
    return { headings, rows };
  }

  // Every page of the grid, in the order that it is sorted in.
  function cellsOfGrid({ holds, selects }) {
    const api = window.dash_ag_grid.getApi({ grid: holds, selects });
    const columns = api.getGridOption("columnDefs");
    const rows = [];
    api.forEachNodeAfterFilterAndSort(({ data }) => rows.push(columns.map(({ field }) => data[field])));
    return { headings: columns.map((column) => column.headerName), rows };
  }

  document.addEventListener("click", ({ target }) => {
    if (!target.matches(".export button")) return;
    const shown = target.closest(".exportable");
    const plot = shown.querySelector(".js-plotly-plot");
    const heading = shown.closest(".card")?.querySelector("h2, summary") ?? document.querySelector("h1");
    const title = plot?.closest("[role=figure]").ariaLabel ?? words(heading);
    const filename = `pqbudget-${title.toLowerCase().match(/[a-z0-9]+/g)?.slice(0, 8).join("-")}`;
    if (plot) {
      const size = { width: plot.clientWidth, height: plot.clientHeight };
      return window.Plotly.downloadImage(plot, { format: "svg", filename, ...size });
    }
    const grid = shown.querySelector(".grid");
    const cells = grid ? cellsOfGrid(JSON.parse(grid.id)) : cellsOfTable(shown.querySelector("table"));
    const request = {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ title, ...cells }),
    };
    window.pqbudgetDownload(`/export/table.${target.value}`, request, `${filename}.${target.value}`);
  });
})();
