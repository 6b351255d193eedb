// From the server's figures to what Plotly draws now: in this theme, at this width and step, with this pod chosen.

const MOST_GROWTH = 1.15;
const MOST_SHRINKAGE = 0.92;
const SMALLEST_SCALE = 0.8; // For when even the narrowest layout is too wide.
const PER_POINT = ["x", "y", "width", "base", "text", "customdata"];

const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

/** A stylesheet variable, or with a suffix such as -40 that percentage of it over the surface. */
export function colour(name) {
  if (token(name)) return token(name);
  const [, base, percent] = name.match(/(.+)-(\d+)$/);
  const surface = channels(token("surface"));
  const mixed = channels(token(base)).map((value, i) => Math.round(surface[i] + ((value - surface[i]) * percent) / 100));
  return `rgb(${mixed})`;
}

/** A copy with plain colours. Labels are users' text, whatever they look like. */
function themed(value, known) {
  if (Array.isArray(value)) return value.map((item) => themed(item, known));
  if (typeof value === "string") return value.startsWith("var(--") ? (known[value] ??= colour(value.slice(6, -1))) : value;
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, key === "text" ? item : themed(item, known)]));
}

export const showsAt = ([from, until], step) => from <= step && step < (until ?? Infinity);

/** The widest layout that fits, scaled to the room. */
export function fitted(figures, room) {
  const figure = figures.findLast(({ layout }) => layout.width * MOST_SHRINKAGE <= room) ?? figures[0];
  const scale = Math.max(SMALLEST_SCALE, Math.min(MOST_GROWTH, room / figure.layout.width));
  const { data, layout } = themed(figure, {});
  for (const trace of data) if (trace.textfont) trace.textfont.size *= scale;
  const size = { width: Math.floor(layout.width * scale), height: Math.floor(layout.height * scale) };
  return { data, layout: { ...layout, ...size, font: { family: token("sans") } } };
}

/** Only what shows at the step. `emphasis(row)` is "lit", "dim" or nothing. */
export function current(traces, rows, step, emphasis) {
  return traces.map((trace) => {
    if (!trace.customdata) return trace;
    if (trace.type === "heatmap") {
      const dimmed = (value, row) => (row !== null && emphasis(rows[row]) === "dim" ? 0 : value);
      return { ...trace, z: trace.z.map((line, y) => line.map((value, x) => dimmed(value, trace.customdata[y][x]))) };
    }
    const kept = trace.customdata.map((datum) => showsAt(trace.text ? datum : rows[datum].steps, step));
    const shown = { ...trace };
    for (const key of PER_POINT) if (trace[key]) shown[key] = trace[key].filter((_, index) => kept[index]);
    if (trace.text) return shown;
    const looks = shown.customdata.map((row) => emphasis(rows[row]));
    if (!looks.some(Boolean)) return shown;
    const ink = colour("text");
    const line = {
      color: looks.map((look) => (look === "lit" ? ink : trace.marker.line.color)),
      width: looks.map((look) => (look === "lit" ? 1.6 : 1)),
    };
    return { ...shown, marker: { ...trace.marker, line, opacity: looks.map((look) => (look === "dim" ? 0.25 : 1)) } };
  });
}

/** With a legend under it, which the page has in HTML but a file needs inside the picture. */
export function captioned({ data, layout }, entries) {
  const escaped = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;");
  const keys = entries.map(([name, [fill, line, shape]]) => {
    const pattern = { shape, size: 6, solidity: 0.2, fgcolor: colour(line), bgcolor: colour(fill) };
    const marker = { color: colour(fill), line: { color: colour(line), width: 1 }, pattern };
    return { type: "bar", x: [null], y: [null], name: escaped(name), marker };
  });
  const longest = Math.max(0, ...entries.map(([name]) => name.length));
  const room = 16 + 20 * Math.ceil(keys.length / Math.max(1, Math.floor(layout.width / (longest * 7 + 50))));
  const legend = { orientation: "h", x: 0, y: 0, yanchor: "top", font: { size: 11, color: colour("text") }, maxheight: room + 20 };
  const margin = { ...layout.margin, b: room, autoexpand: false };
  return {
    data: [...data.map((trace) => ({ ...trace, showlegend: false })), ...keys],
    layout: { ...layout, height: layout.height + room, margin, legend, showlegend: true },
  };
}
