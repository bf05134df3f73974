// A table that is wider than its panel says so.
const widths = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    target.previousElementSibling.hidden = target.scrollWidth <= target.clientWidth + 1;
  }
});
document.querySelectorAll(".scroll").forEach((table) => widths.observe(table));

// Closed runs would otherwise be missing from the printed page.
let openedToPrint = [];
addEventListener("beforeprint", () => {
  openedToPrint = [...document.querySelectorAll(".run:not([open])")];
  for (const run of openedToPrint) {
    run.open = true;
    run.classList.add("without-gallery");
  }
});
addEventListener("afterprint", () => {
  for (const run of openedToPrint) {
    run.open = false;
    run.classList.remove("without-gallery");
  }
});
