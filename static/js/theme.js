// Loaded before the first paint. The theme follows the system until the toggle picks the other one.
(() => {
  const root = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

  function applyTheme() {
    root.dataset.theme = localStorage.getItem("theme") ?? systemTheme();
    document.dispatchEvent(new Event("themechange"));
  }

  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-theme-toggle]")) return;
    const wanted = root.dataset.theme === "dark" ? "light" : "dark";
    if (wanted === systemTheme()) localStorage.removeItem("theme");
    else localStorage.setItem("theme", wanted);
    applyTheme();
  });
  systemIsDark.addEventListener("change", applyTheme);
  applyTheme();
})();
