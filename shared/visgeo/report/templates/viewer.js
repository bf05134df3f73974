// Shows one picture as large as the window allows, with its legend, and saves it with its marks.
const viewer = document.getElementById("viewer");
const stage = viewer.querySelector(".stage");
const tool = (name) => viewer.querySelector(`[name=${name}]`);
const SAVED_WIDTH = 1600;
let enlargedFrom = null;

function enlarge(button) {
  enlargedFrom = button;
  const legend = button.closest(".gallery, .flips, .figure, .task")?.querySelector(":scope > .legend");
  const about = [button.parentElement.querySelector("figcaption"), legend].filter(Boolean);
  stage.replaceChildren(button.querySelector("svg").cloneNode(true));
  viewer.querySelector(".about").replaceChildren(...about.map((part) => part.cloneNode(true)));
  setZoom(false);
  viewer.showModal();
}

// Zooming keeps the middle of the picture in the middle.
function setZoom(isOn) {
  stage.classList.toggle("zoomed", isOn);
  tool("zoom").setAttribute("aria-pressed", isOn);
  stage.scrollTo((stage.scrollWidth - stage.clientWidth) / 2, (stage.scrollHeight - stage.clientHeight) / 2);
}

async function save() {
  const svg = stage.querySelector("svg");
  const { width, height } = svg.viewBox.baseVal;
  const canvas = Object.assign(document.createElement("canvas"), {
    width: SAVED_WIDTH,
    height: Math.round((SAVED_WIDTH * height) / width),
  });
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg).toWellFormed())}`;
  await image.decode();
  const pen = canvas.getContext("2d");
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(image, 0, 0, canvas.width, canvas.height);
  const name = enlargedFrom.closest(".card")?.querySelector("code").textContent ?? svg.getAttribute("aria-label");
  const download = `${name.replace(/[^\w.-]+/g, "_")}.png`;
  Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download }).click();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest(".enlarge");
  if (!button) return;
  enlarge(button);
  history.pushState({ enlarged: true }, "");
});
// An open picture is a step in the history, so that Back closes it. Closing it otherwise takes that step back.
if (history.state?.enlarged) history.replaceState(null, "");
addEventListener("popstate", () => {
  if (!history.state?.enlarged) viewer.close();
  else if (enlargedFrom && !viewer.open) enlarge(enlargedFrom);
});
viewer.addEventListener("close", () => {
  if (history.state?.enlarged && !viewer.open) history.back();
});
tool("close").addEventListener("click", () => viewer.close());
tool("zoom").addEventListener("click", () => setZoom(!stage.classList.contains("zoomed")));
tool("save").addEventListener("click", save);
