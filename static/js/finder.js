// The keys of the header's search. htmx fills its list, which shows for as long as the focus is inside.

const finder = document.querySelector("[data-finder]");
const box = finder.elements.q;

document.addEventListener("keydown", (event) => {
  const isSlash = event.key === "/" && !event.target.closest("input, textarea, select");
  if (!isSlash && !(event.key === "k" && (event.ctrlKey || event.metaKey))) return;
  event.preventDefault();
  box.focus();
  box.select();
});

finder.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return document.activeElement.blur();
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [box, ...finder.querySelectorAll("[data-hit]")];
  stops.at((Math.max(0, stops.indexOf(event.target)) + step) % stops.length).focus();
});

// Safari gives a clicked link no focus, so the list would close before the click lands.
finder.querySelector("#suggestions").addEventListener("mousedown", (event) => event.preventDefault());
