"use strict";

// A rollout that was not scored has no reward, and sorts last either way.
const reward = (card, missing) => (card.dataset.reward === "" ? missing : Number(card.dataset.reward));
const orders = {
  worst: (a, b) => reward(a, 2) - reward(b, 2),
  best: (a, b) => reward(b, -1) - reward(a, -1),
  category: (a, b) => a.dataset.category.localeCompare(b.dataset.category),
  order: (a, b) => a.dataset.order - b.dataset.order,
};

function isShown(card, show, category) {
  if (category && card.dataset.category !== category) return false;
  if (show === "wrong") return reward(card, 1) < 0.9995;
  if (show === "right") return reward(card, 0) >= 0.9995;
  return !show || card.dataset.status === show;
}

for (const gallery of document.querySelectorAll(".gallery")) {
  const form = gallery.querySelector("form");
  const list = gallery.querySelector(".cards");
  const cards = [...list.children];
  const update = () => {
    const { show, category, sort } = form.elements;
    for (const card of cards) card.hidden = !isShown(card, show.value, category.value);
    list.append(...[...cards].sort(orders[sort.value]));
    form.querySelector("output").textContent = `${cards.filter((card) => !card.hidden).length} shown`;
  };
  form.addEventListener("change", update);
  // A picture is small in its card; a click gives the card the page's width.
  list.addEventListener("click", (event) => event.target.closest(".drawings")?.parentElement.classList.toggle("large"));
  update();
}
