// Small behaviours that templates ask for with data attributes, since the content security policy allows no inline script.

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
  addEventListener("pageshow", () => Object.assign(button, { textContent: label, disabled: false }), { once: true });
});

on("dragenter", ".drop-zone", (zone) => zone.classList.add("dragging"));
on("dragleave", ".drop-zone", (zone) => zone.classList.remove("dragging"));
on("change", ".drop-zone", (zone, { target }) => {
  const names = [...target.files].map((file) => file.name);
  zone.querySelector("[data-file-names]").textContent = names.length > 4 ? `${names.length} files` : names.join(", ") || "No file chosen";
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
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, () => (document.getElementById("connection-lost").hidden = false));
}
