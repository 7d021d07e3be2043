// Draws each plot of a report from the JSON inside its box.
for (const box of document.querySelectorAll(".pqb-plot")) {
  const plot = JSON.parse(box.firstChild.textContent);
  plot.layout = plot.layout || {};
  plot.layout.font = {color: getComputedStyle(document.body).color, ...plot.layout.font};
  box.style.height = (plot.layout.height || 450) + "px";
  if (plot.layout.meta?.min_width_px) {
    box.style.minWidth = plot.layout.meta.min_width_px + "px";
    box.parentNode.style.overflow = "auto hidden";
  }
  const onScreen = {width: null, autosize: true, "font.color": plot.layout.font.color};
  Plotly.newPlot(box, plot);
  // A plot keeps its size in print, so it is redrawn for the width of A4.
  addEventListener("beforeprint", () => Plotly.relayout(box, {width: 700, "font.color": "#222"}));
  addEventListener("afterprint", () => Plotly.relayout(box, onScreen));
}
