// Small behaviours that templates ask for with data attributes, since the content security policy allows no inline script.

const FAILURES = ["htmx:sendError", "htmx:responseError"];

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

on("click", "[data-copy]", async (button) => {
  const text = button.parentElement.querySelector("pre");
  // Browsers offer the clipboard only over HTTPS and on localhost. Elsewhere the text is selected instead.
  if (!navigator.clipboard) return getSelection().selectAllChildren(text);
  await navigator.clipboard.writeText(text.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

on("change", "[data-submit-on-change]", (control) => control.form.requestSubmit());

// A control that changes part of the page keeps its value in the address, so that the view can be shared.
on("input", "[data-in-url]", (control) => {
  const url = new URL(location);
  if (control.value || control.dataset.inUrl) url.searchParams.set(control.name, control.value);
  else url.searchParams.delete(control.name);
  url.searchParams.delete("page");
  history.replaceState(history.state, "", url);
});

on("htmx:configRequest", "[data-with-url]", (_element, { detail }) => {
  for (const [name, value] of new URL(location).searchParams) {
    if (!detail.formData.has(name)) detail.formData.set(name, value);
  }
});

on("submit", "form", (form, event) => {
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  const button = event.submitter;
  if (!button?.dataset.busy) return;
  const label = button.textContent;
  Object.assign(button, { textContent: button.dataset.busy, disabled: true });
  const restore = () => Object.assign(button, { textContent: label, disabled: false });
  addEventListener("pageshow", restore, { once: true });
  for (const failure of FAILURES) form.addEventListener(failure, restore, { once: true });
});

// Each choice of files adds to the earlier ones, and replaces their namesakes.
let chosenFiles = [];
function showChosenFiles(part) {
  const files = new DataTransfer();
  const items = chosenFiles.map((file, index) => {
    files.items.add(file);
    const item = part.querySelector("template").content.cloneNode(true);
    item.querySelector("span").textContent = file.name;
    Object.assign(item.querySelector("button"), { value: index, ariaLabel: `Leave out ${file.name}` });
    return item;
  });
  part.querySelector("input").files = files.files;
  part.querySelector(".chosen-files").replaceChildren(...items);
}
on("change", "#files", (part, { target }) => {
  const names = new Set([...target.files].map((file) => file.name));
  chosenFiles = [...chosenFiles.filter((file) => !names.has(file.name)), ...target.files];
  showChosenFiles(part);
});
on("click", ".chosen-files button", (button) => {
  const part = button.closest("#files");
  chosenFiles.splice(button.value, 1);
  showChosenFiles(part);
  part.querySelector("input").focus();
});
on("dragenter", ".drop-zone", (zone) => zone.classList.add("dragging"));
for (const end of ["dragleave", "drop"]) on(end, ".drop-zone", (zone) => zone.classList.remove("dragging"));
on("htmx:xhr:progress", "#upload", (form, { detail: { loaded, total } }) => {
  const button = form.querySelector("[data-busy]");
  if (button.disabled) button.textContent = loaded < total ? `Sent ${Math.floor((100 * loaded) / total)}%` : button.dataset.busy;
});

document.addEventListener("click", ({ target }) => {
  const menu = document.querySelector("[data-menu][open]");
  if (menu && !menu.contains(target)) menu.open = false;
});
on("keydown", "[data-menu]", (menu, { key }) => {
  if (key !== "Escape") return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// A part that could not be fetched must not pass for current.
for (const failure of FAILURES) {
  document.addEventListener(failure, ({ target }) => {
    (target.querySelector?.(":scope:is(form) [data-not-sent]") ?? document.getElementById("connection-lost")).hidden = false;
  });
}
