// A table that is wider than its panel says so.
const widths = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    target.previousElementSibling.hidden = target.scrollWidth <= target.clientWidth + 1;
  }
});
document.querySelectorAll(".scroll").forEach((table) => widths.observe(table));

// Browsers take a link under the sticky first column, or half outside its table, to be in view.
document.addEventListener("focusin", ({ target }) => {
  const table = target.closest(".scroll");
  if (!table || target === table || !target.matches(":focus-visible")) return;
  table.style.scrollPaddingLeft = `${table.querySelector("tr > :first-child").offsetWidth + 4}px`;
  (target.closest("td") ?? target).scrollIntoView({ block: "nearest", inline: "nearest" });
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
});

// Closed runs and charts would otherwise be missing from the printed page.
let openedToPrint = [];
addEventListener("beforeprint", () => {
  openedToPrint = [...document.querySelectorAll(".run:not([open]), #more-charts:not([open])")];
  for (const part of openedToPrint) {
    part.open = true;
    part.classList.add("without-gallery");
  }
});
addEventListener("afterprint", () => {
  for (const part of openedToPrint) {
    part.open = false;
    part.classList.remove("without-gallery");
  }
});
