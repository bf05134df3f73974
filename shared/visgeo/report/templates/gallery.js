// The address holds every gallery's filters and the chosen example, so that links and Back give the same view.
const address = () => new URLSearchParams(location.hash.slice(1));
const galleries = [...document.querySelectorAll(".gallery")];
const keyOf = (gallery, select) => `${select.name}-${gallery.dataset.run}`;

// A rollout that was not scored has no reward, and sorts last either way.
const reward = (card, missing) => (card.dataset.reward === "" ? missing : Number(card.dataset.reward));
const orders = {
  worst: (a, b) => reward(a, 2) - reward(b, 2),
  best: (a, b) => reward(b, -1) - reward(a, -1),
  category: (a, b) => a.dataset.category.localeCompare(b.dataset.category),
  order: () => 0,
};

function isShown(card, show, category, cause) {
  if (cause && card.dataset.cause !== cause) return false;
  if (category && !JSON.parse(card.dataset.categories).includes(category)) return false;
  return !show || card.dataset.filters.split(" ").includes(show);
}

function filter(gallery, state) {
  const form = gallery.querySelector("form");
  for (const select of form.querySelectorAll("select")) {
    select.value = state.get(keyOf(gallery, select));
    if (select.selectedIndex < 0) select.selectedIndex = 0;
  }
  const { show, category, cause, sort } = form.elements;
  const choice = `${cause.value && `${cause.value}:`}${show.value}|${category.value}`;
  if (gallery.dataset.applied === choice + sort.value) return;
  gallery.dataset.applied = choice + sort.value;

  const list = gallery.querySelector(".cards");
  const cards = [...list.children];
  for (const card of cards) card.hidden = !isShown(card, show.value, category.value, cause.value);
  list.append(...cards.sort((a, b) => orders[sort.value](a, b) || a.dataset.order - b.dataset.order));
  const shown = cards.filter((card) => !card.hidden).length;
  const total = Math.max(shown, JSON.parse(gallery.dataset.totals)[choice] ?? 0);
  form.querySelector("output").textContent = `${shown} of ${total} shown`;
}

function showAddress(scroll) {
  const state = address();
  let target = null;
  for (const gallery of galleries) {
    filter(gallery, state);
    if ([...gallery.querySelectorAll("select")].some((select) => state.has(keyOf(gallery, select)))) {
      gallery.closest(".run").open = true;
      target = gallery;
    }
  }
  document.querySelector(".chosen")?.classList.remove("chosen");
  const named = document.getElementById(state.get("example") ?? location.hash.slice(1));
  for (const gallery of galleries) {
    // A page with more runs has room for fewer cards of each.
    const isAbsent = !named && Boolean(state.get("example")?.startsWith(`run-${gallery.dataset.run}-`));
    gallery.querySelector(".absent").hidden = !isAbsent;
    if (isAbsent) {
      gallery.closest(".run").open = true;
      target = gallery;
    }
  }
  if (named?.closest(".run")) {
    named.closest(".run").open = true;
    if (state.has("example")) {
      named.classList.add("chosen");
      named.querySelector("details.reply").open = true;
    }
    target = named;
  }
  if (scroll) target?.scrollIntoView();
}

function goTo(example) {
  const state = new URLSearchParams();
  for (const gallery of galleries) {
    for (const select of gallery.querySelectorAll("select")) {
      if (select.selectedIndex > 0) state.set(keyOf(gallery, select), select.value);
    }
  }
  if (example) state.set("example", example);
  history.pushState(null, "", `#${state}`);
  showAddress(false);
}

for (const gallery of galleries) {
  gallery.addEventListener("change", () => goTo(null));
  gallery.addEventListener("click", (event) => {
    const link = event.target.closest("header a");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    goTo(link.closest(".card").id);
  });
  gallery.closest(".run").querySelector(".causes").addEventListener("click", (event) => {
    const link = event.target.closest("tr")?.querySelector("a");
    if (!link || event.ctrlKey || event.metaKey || !(event.target === link || getSelection().isCollapsed)) return;
    event.preventDefault();
    // The other filters are cleared, since they could hide every rollout of the cause.
    const { show, category, cause } = gallery.querySelector("form").elements;
    [show.value, category.value, cause.value] = ["", "", link.dataset.cause];
    goTo(null);
    cause.focus({ preventScroll: true });
    gallery.scrollIntoView();
  });
}
addEventListener("hashchange", () => showAddress(true));
addEventListener("pageshow", () => showAddress(true));
showAddress(true);
