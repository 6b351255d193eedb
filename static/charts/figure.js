// <dra-figure>: draws a chart, and keeps the chosen pod and step in the URL. See templates/charts/figure.html.

import { captioned, colour, current, fitted, showsAt } from "./traces.js";

const CONFIG = { displayModeBar: false, showSendToCloud: false, doubleClick: false, showTips: false, typesetMath: false };
const POD = "pod";

let library;
const loadPlotly = (src) =>
  (library ??= new Promise((onload, onerror) => document.head.append(element("script", { src, onload, onerror }))));

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function swatch([fill, line, pattern]) {
  const made = element("span", { className: "swatch" });
  made.style.setProperty("--fill", colour(fill));
  made.style.setProperty("--stroke", colour(line));
  made.dataset.pattern = pattern;
  return made;
}

const parameter = (name) => new URL(location).searchParams.get(name);

function setParameter(name, value) {
  const url = new URL(location);
  if (value === null) url.searchParams.delete(name);
  else url.searchParams.set(name, value);
  history.replaceState(history.state, "", url);
}

function markChosen() {
  for (const button of document.querySelectorAll("button[data-holder]")) {
    button.setAttribute("aria-pressed", button.dataset.holder === parameter(POD));
  }
}

function choose(holder) {
  setParameter(POD, holder === parameter(POD) ? null : holder);
  markChosen();
  for (const figure of document.querySelectorAll("dra-figure")) figure.draw();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-holder]");
  if (button) choose(button.dataset.holder);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && parameter(POD)) choose(null);
});
document.addEventListener("touchmove", () => {
  for (const tip of document.querySelectorAll(".figure-tip")) tip.hidden = true;
});
document.addEventListener("themechange", () => {
  for (const figure of document.querySelectorAll("dra-figure")) figure.refit();
});

class Figure extends HTMLElement {
  async connectedCallback() {
    await loadPlotly(this.dataset.plotly);
    if (!this.isConnected) return;
    this.chart = JSON.parse(this.querySelector("script").textContent);
    this.rows = this.chart.table.rows.map(([values, holders, steps, url]) => ({ values, holders, steps, url }));
    [this.plot, this.tip, this.table] = ["plot", "tip", "table"].map((part) => this.querySelector(`.figure-${part}`));
    this.stepParameter = this.chart.name === "map" ? "step" : `step-${this.chart.name}`;
    this.step = this.within(parseInt(parameter(this.stepParameter)));
    await this.refit();
    this.listen();
    this.dataset.ready = "";
  }

  disconnectedCallback() {
    this.resizing?.disconnect();
    if (this.plot) Plotly.purge(this.plot);
  }

  listen() {
    this.resizing = new ResizeObserver(() => this.plot.clientWidth !== this.room && requestAnimationFrame(() => this.refit()));
    this.resizing.observe(this.plot);
    const rowAt = ({ points }) => this.rows[points[0].customdata];
    this.plot.on("plotly_hover", (hover) => this.describe(rowAt(hover), hover.event));
    this.plot.on("plotly_unhover", () => this.describe(null));
    this.plot.on("plotly_click", (click) => this.follow(rowAt(click), click.event));
    this.querySelector("[data-export]").onclick = () => this.download();
    this.querySelector("[data-table]").onclick = ({ currentTarget }) => {
      currentTarget.setAttribute("aria-expanded", this.table.hidden);
      this.table.hidden = !this.table.hidden;
      this.fillTable();
    };
    this.querySelector("input")?.addEventListener("input", ({ target }) => this.goTo(target.valueAsNumber));
    for (const button of this.querySelectorAll("[data-move]")) {
      button.onclick = () => this.goTo(this.step + Number(button.dataset.move));
    }
  }

  refit() {
    if (!this.chart || !this.isConnected) return null;
    this.room = this.plot.clientWidth;
    this.figure = fitted(this.chart.figures, this.room);
    this.fillLegend();
    return this.draw();
  }

  /** What is drawn now. A chosen pod stands out; failing that, what the step takes. */
  shown() {
    const pod = parameter(POD);
    const holdsAny = this.rows.some((row) => row.holders.includes(pod));
    const emphasis = (row) => {
      if (!row.holders.length) return null;
      if (holdsAny) return row.holders.includes(pod) ? "lit" : "dim";
      if (!this.step) return null;
      return row.steps[0] === this.step ? "lit" : row.steps[0] === 0 ? "dim" : null;
    };
    return { data: current(this.figure.data, this.rows, this.step, emphasis), layout: structuredClone(this.figure.layout) };
  }

  draw() {
    if (!this.figure) return null;
    if (this.chart.steps.length) this.fillStepper();
    return Plotly.react(this.plot, { ...this.shown(), config: CONFIG });
  }

  within(step) {
    const last = this.chart.steps.length;
    return Number.isNaN(step) ? last : Math.max(0, Math.min(last, step));
  }

  goTo(step) {
    this.step = this.within(step);
    setParameter(this.stepParameter, this.step);
    this.draw();
    this.fillTable();
  }

  follow(row, event) {
    if (row?.url && (event.ctrlKey || event.metaKey)) window.open(row.url);
    else if (row?.url) location.assign(row.url);
    else if (row?.holders.length) choose(row.holders[0]);
  }

  describe(row, event) {
    this.tip.hidden = !row;
    this.plot.classList.toggle("over-link", Boolean(row?.url || row?.holders.length));
    if (!row) return;
    const facts = row.values.flatMap((value, index) =>
      index && value ? [element("dt", {}, this.chart.table.columns[index]), element("dd", {}, value)] : [],
    );
    this.tip.replaceChildren(element("b", {}, row.values[0]), element("dl", { className: "facts" }, ...facts));
    const { clientX, clientY } = event.changedTouches?.[0] ?? event;
    const { width, height } = this.tip.getBoundingClientRect();
    const below = clientY + 18 + height < innerHeight;
    this.tip.style.left = `${Math.max(8, Math.min(clientX + 14, document.documentElement.clientWidth - width - 8))}px`;
    this.tip.style.top = `${below ? clientY + 18 : clientY - height - 12}px`;
  }

  fillStepper() {
    const { steps } = this.chart;
    const [label, note] = steps[this.step - 1] ?? [];
    this.querySelector("input").value = this.step;
    this.querySelector(".figure-stepper b").textContent = label ? `${this.step} of ${steps.length}: ${label}` : "Before the first step";
    this.querySelector(".figure-stepper .muted").textContent = note ?? "";
  }

  fillLegend() {
    const { legend, holders, mark_legend: marks } = this.chart;
    const isHeatmap = this.figure.data.some(({ type }) => type === "heatmap"); // It fills what is hollow elsewhere.
    const keys = legend.map((paint) => element("span", {}, swatch(isHeatmap && paint[0] === "surface" ? ["line", "line", ""] : paint), paint[3]));
    this.querySelector(".figure-legend").replaceChildren(...keys, marks);
    const buttons = holders.map(([name, paint]) => {
      const button = element("button", { type: "button" }, swatch(paint), name);
      button.dataset.holder = name;
      return button;
    });
    this.querySelector(".figure-holders")?.replaceChildren(...buttons);
    markChosen();
  }

  fillTable() {
    if (this.table.hidden) return;
    const { columns } = this.chart.table;
    const body = element("tbody");
    for (const { values, steps, url } of this.rows) {
      if (!showsAt(steps, this.step)) continue;
      const name = element("th", { scope: "row" }, url ? element("a", { href: url }, values[0]) : values[0]);
      body.append(element("tr", {}, name, ...columns.slice(1).map((_, index) => element("td", {}, values[index + 1] || "–"))));
    }
    const head = element("thead", {}, element("tr", {}, ...columns.map((column) => element("th", { scope: "col" }, column))));
    this.table.replaceChildren(element("table", {}, head, body));
  }

  async download() {
    const { legend, holders, title } = this.chart;
    const figure = captioned(this.shown(), [...holders, ...legend.map((paint) => [paint[3], paint])]);
    const { width, height } = figure.layout;
    const svg = await Plotly.toImage({ ...figure, config: CONFIG }, { format: "svg", width, height, imageDataOnly: true });
    const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    element("a", { href, download: `${title.toLowerCase().replace(/[^a-z0-9.]+/g, "-")}.svg` }).click();
    URL.revokeObjectURL(href);
  }
}

customElements.define("dra-figure", Figure);
