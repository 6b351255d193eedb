// Buttons in the verdict that replace the expression (data-use) or add a clause to it (data-add).

const editor = document.getElementById("expression");

document.getElementById("verdict").addEventListener("click", ({ target }) => {
  const { use, add, guard } = target.dataset;
  if (!use && !add) return;
  const typed = editor.value.trim();
  const before = /\|\||\?/.test(typed) ? `(${typed})` : typed;
  // Without a class, other drivers' devices would fail on the attribute.
  const needsGuard = !editor.form.elements.class.value && !typed.includes("device.driver");
  editor.value = use ?? [before, needsGuard && guard, add].filter(Boolean).join(" && ");
  editor.focus();
  editor.dispatchEvent(new Event("input", { bubbles: true }));
});
