// The table of contents, the theme switch and the print buttons.

const contents = document.getElementById("contents");
const sectionObserver = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const link = contents.querySelector(`[href="#${CSS.escape(target.id)}"]`);
    link?.parentElement.classList.toggle("current", isIntersecting);
  }
}, { rootMargin: "-30% 0px -69% 0px" });
forEachElement("main > section", (section) => sectionObserver.observe(section));

contents.addEventListener("click", ({ target }) => {
  if (target.closest("a")) contents.togglePopover(false);
});
addEventListener("keydown", (event) => {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (event.key !== "c" || hasModifier || event.target.matches("select")) return;
  if (!contents.checkVisibility()) contents.showPopover();
  (contents.querySelector(".current a") ?? contents.querySelector("a")).focus();
});

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const themeButton = document.querySelector(".theme");
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  themeButton.ariaPressed = isDark;
  dispatchEvent(new Event("theme"));
}
setTheme(prefersDark.matches);
prefersDark.onchange = ({ matches }) => setTheme(matches);
themeButton.onclick = () => setTheme(themeButton.ariaPressed !== "true");

forEachElement(".print", (button) => {
  button.onclick = () => {
    const chapter = button.closest("main > section");
    chapter.classList.add("printed");
    addEventListener("afterprint", () => chapter.classList.remove("printed"), { once: true });
    print();
  };
});
