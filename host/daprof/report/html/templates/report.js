"use strict";

const colour = (name) => getComputedStyle(document.body).getPropertyValue(name);
const CONFIG = { displayModeBar: false, responsive: true, doubleClick: false };
const CHARACTER = 7.3; // pixels, in the flame graph's font

function template() {
  const axis = { automargin: true, fixedrange: true, zeroline: false, gridcolor: colour("--rule") };
  axis.title = { font: { size: 12, color: colour("--dim") }, standoff: 6 };
  return {
    data: { bar: [{ marker: { line: { color: colour("--card") } } }] },
    layout: {
      font: { family: colour("font-family"), size: 12, color: colour("--ink") },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      margin: { l: 8, r: 16, t: 8, b: 8 },
      showlegend: false,
      hovermode: "closest",
      dragmode: false,
      xaxis: axis,
      yaxis: { ...axis, ticklabelstandoff: 6 },
    },
  };
}

// Shows the shares from `low` to `high`, with as much of each name as its box can hold.
function zoomFlame(element, figure, low, high) {
  const [bars] = figure.data;
  const scale = element.clientWidth / (high - low);
  const base = bars.base.map((start) => Math.max(start, low));
  const x = bars.x.map((width, n) => Math.max(0, Math.min(bars.base[n] + width, high) - base[n]));
  const text = figure.names.map((name, n) => {
    const room = Math.floor((x[n] * scale - 8) / CHARACTER);
    const characters = name.match(/&\w+;|./gu) ?? [];
    if (characters.length <= room) return name;
    return room < 3 ? "" : characters.slice(0, room - 1).join("") + "…";
  });
  figure.layout.xaxis.range = [low, high];
  return Plotly.react(element, [{ ...bars, base, x, text }], { ...figure.layout }, CONFIG);
}

async function drawFlame(element, figure) {
  const [bars] = figure.data;
  await zoomFlame(element, figure, 0, 1);
  element.on("plotly_click", ({ points: [{ pointIndex: n }] }) => {
    const link = document.getElementById("flame-code");
    link.hidden = !bars.customdata[n];
    link.href = bars.customdata[n] ?? "#flame";
    zoomFlame(element, figure, bars.base[n], bars.base[n] + bars.x[n]);
  });
}

async function draw(element) {
  const figure = JSON.parse(element.dataset.figure);
  figure.layout.template = template();
  if (element.classList.contains("flame")) {
    await drawFlame(element, figure);
  } else {
    await Plotly.newPlot(element, figure.data, figure.layout, CONFIG);
    element.on("plotly_click", ({ points: [{ customdata }] }) => {
      if (customdata) location.hash = customdata;
    });
  }
  element.classList.add("drawn");
}

// A plot is drawn when it first comes near the screen, so their number does not slow the opening.
const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearScreen.unobserve(target);
      draw(target);
    }
  },
  { rootMargin: "200px" },
);
document.querySelectorAll(".plot").forEach((element) => nearScreen.observe(element));

function selectLoop(row) {
  for (const each of [document.querySelector("tr.selected"), row].filter(Boolean)) {
    each.classList.toggle("selected", each === row);
    document.getElementById(each.dataset.panel).hidden = each !== row;
  }
}
document.querySelectorAll("tr[data-panel]").forEach((row) => {
  row.addEventListener("focusin", () => selectLoop(row));
});
selectLoop(document.querySelector("tr.hottest"));

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  target?.closest("details")?.setAttribute("open", "");
  if (target?.dataset.panel) selectLoop(target);
  target?.scrollIntoView({ block: target.matches("tr") ? "center" : "start" });
}
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
