"""The look of a study, and the one-file page that holds it."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from html import escape
from typing import Any

PLOTLY_MIME = "application/vnd.plotly.v1+json"

# Colours are inherited or translucent, so that a part suits any theme of JupyterLab. Each output
# carries the style, since cells may run in any order. The doubled class outranks JupyterLab's.
PART_STYLE = """<style>
.pqb{--line:rgba(128,134,145,.3);--wash:rgba(128,134,145,.08);line-height:1.5}
.pqb.pqb h2{font-size:1.25em;font-weight:650;margin:1.9em 0 .3em}
.pqb.pqb p{margin:.45em 0;text-align:left;overflow-wrap:anywhere}
.pqb li{overflow-wrap:anywhere;margin:.2em 0}
.pqb-caption{opacity:.75;font-size:.9em;margin-bottom:.6em}
.pqb-small{opacity:.75;font-size:.8em}
.pqb-answer{border-left:4px solid #0F82C4;background:rgba(15,130,196,.08);
border-radius:0 8px 8px 0;padding:.7em 1.2em .3em;margin:1em 0}
.pqb-answer>p:first-child{font-size:1.2em;font-weight:600;line-height:1.4}
.pqb-answer .pqb-caption div{margin-top:.35em}
.pqb-warnings{border-left:4px solid #E08600;background:rgba(224,134,0,.09);font-size:.9em;
border-radius:0 8px 8px 0;padding:.5em 1.3em;margin:1em 0}
.pqb-warnings summary{cursor:pointer;font-weight:600}
.pqb-warnings ul{margin:.3em 0;padding-left:1.2em}
.pqb-grade{border-radius:1em;padding:.1em .65em;font-size:.9em;background:rgba(128,134,145,.22)}
.pqb-measured{background:rgba(0,158,115,.25)}.pqb-published{background:rgba(15,130,196,.22)}
.pqb-emulated{background:rgba(204,121,167,.28)}.pqb-assumed{background:rgba(224,134,0,.28)}
.pqb-synthetic{background:rgba(213,94,0,.35);font-weight:600}
.pqb-table{overflow:auto;max-height:46em;border:1px solid var(--line);border-radius:8px}
.pqb.pqb table{border-collapse:collapse;table-layout:auto;width:100%;margin:0;font-size:.82em;
font-variant-numeric:tabular-nums}
.pqb.pqb th,.pqb.pqb td{padding:.35em .55em;text-align:left;vertical-align:top;max-width:none}
.pqb.pqb th{position:sticky;top:0;vertical-align:bottom;font-weight:600;
background:var(--jp-layout-color0,Canvas);box-shadow:inset 0 -1px var(--line)}
.pqb.pqb tbody tr{background:none}.pqb.pqb tbody tr:nth-child(even){background:var(--wash)}
.pqb.pqb .pqb-number{text-align:right}
.pqb.pqb td.pqb-number,.pqb.pqb td.pqb-word{white-space:nowrap}
.pqb.pqb .pqb-wide table{font-size:.76em}
.pqb.pqb .pqb-wide th,.pqb.pqb .pqb-wide td{padding:.35em .45em}
.pqb th span,.pqb-phrase span{white-space:nowrap}
.pqb.pqb td.pqb-prose{min-width:18em;overflow-wrap:anywhere}
</style>"""

_PAGE_STYLE = """<style>
:root{color-scheme:light dark}
body{font:16px/1.55 system-ui,"Liberation Sans",sans-serif;margin:0;
color:light-dark(#1c2330,#e3e6ec);border-top:5px solid #0F82C4}
main,footer{max-width:76rem;margin:0 auto;padding:1.2rem clamp(.9rem,4vw,2.5rem)}
h1{font-size:2rem;line-height:1.2;letter-spacing:-.02em;margin:1rem 0 .4rem}
h1+p{font-size:1.15rem;opacity:.75;margin-top:0}
h2{font-size:1.25em;font-weight:650;margin:1.9em 0 .3em}
a{color:light-dark(#0b6aa1,#56B4E9)}a.anchor-link{display:none}
code,pre{font:.88em ui-monospace,"Liberation Mono",monospace}
pre{overflow:auto;padding:.7em 1em;border-radius:8px;background:rgba(128,134,145,.1)}
img,svg{max-width:100%}
table{border-collapse:collapse}th,td{padding:.3em .7em;text-align:left}
main .pqb-table{max-height:none}
footer{font-size:.85rem;opacity:.7;border-top:1px solid rgba(128,134,145,.3);margin-top:2rem}
.pqb-code{margin:.6em 0;font-size:.9em}.pqb-code summary{cursor:pointer;opacity:.75}
@page{size:A4;margin:11mm 12mm}
@media print{:root{color-scheme:light}
body{font:8.5pt/1.3 Arial,"Liberation Sans",sans-serif;border:0}
main,footer{padding:0}footer{font-size:7pt;margin-top:.5em}
h1{font-size:16pt;margin:0}h1+p{font-size:9.5pt;margin:0}
main .pqb{line-height:1.3;print-color-adjust:exact}
main .pqb.pqb h2{font-size:1.15em;margin:.8em 0 .15em}
main .pqb.pqb p,main .pqb ul{margin:.2em 0}main .pqb li{margin:0}main .pqb ul{padding-left:1.4em}
main .pqb-answer,main .pqb-warnings{margin:.5em 0}main .pqb-caption{margin-bottom:.2em}
main .pqb-answer .pqb-caption div{display:inline-block;margin-right:1.5em}
main .pqb .pqb-table{overflow:visible;border-radius:0}
main .pqb.pqb .pqb-table :is(th,td){padding:.15em .4em;position:static}
main .pqb.pqb .pqb-table td.pqb-prose{min-width:0;overflow-wrap:normal}
main .pqb.pqb .pqb-wide table{font-size:.75em;line-height:1.2}
main .pqb.pqb .pqb-wide :is(th,td){padding:.15em .3em}main .pqb-small{font-size:.7em}
.pqb-plot{min-width:0!important}.pqb-plot,tr,.pqb:has(.pqb-plot){break-inside:avoid}
h2,.pqb-caption,.pqb:has(>.pqb-caption:last-child){break-after:avoid}
.pqb-code,.pqb-screen-only,.modebar{display:none!important}}
</style>"""

_PLOT_OPENING = '<div class="pqb-plot"><script type="application/json">'

_DRAW_PLOTS = """<script>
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
</script>"""


def plot_html(specification: Mapping[str, Any]) -> str:
    """A placeholder, holding a Plotly figure's JSON, that :func:`standalone_page` draws."""
    inert_json = json.dumps(specification).replace("<", "\\u003c")
    return f"{_PLOT_OPENING}{inert_json}</script></div>"


def standalone_page(title: str, body_html: str) -> str:
    """A complete page, with the style and, if it holds a plot, plotly.js inside it once."""
    from importlib.metadata import distributions

    scripts = ""
    if _PLOT_OPENING in body_html:
        from plotly.offline import get_plotlyjs

        scripts = f"<script>{get_plotlyjs()}</script>\n{_DRAW_PLOTS}"
    version = next((one.version for one in distributions(name="pqbudget")), "(not installed)")
    made = f"Computed by pqbudget {version} on {datetime.now(UTC):%Y-%m-%d %H:%M} UTC."
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>\n'
        f"{_PAGE_STYLE}{PART_STYLE}</head>\n"
        f"<body><main>\n{body_html.replace(PART_STYLE, '')}\n</main>\n"
        f"<footer>{made}</footer>\n{scripts}</body></html>\n"
    )
