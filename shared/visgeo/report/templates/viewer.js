// Shows one picture as large as the window allows, with its legend, and saves it with its marks.
const viewer = document.getElementById("viewer");
const stage = viewer.querySelector(".stage");
const tool = (name) => viewer.querySelector(`[name=${name}]`);
const SAVED_WIDTH = 1600;
let enlargedFrom = null;

function enlarge(button) {
  enlargedFrom = button;
  const legend = button.closest(".gallery, .flips, .figure")?.querySelector(":scope > .legend");
  const about = [button.parentElement.querySelector("figcaption"), legend].filter(Boolean);
  stage.replaceChildren(button.querySelector("svg").cloneNode(true));
  viewer.querySelector(".about").replaceChildren(...about.map((part) => part.cloneNode(true)));
  setZoom(false);
  viewer.showModal();
}

function setZoom(isOn) {
  stage.classList.toggle("zoomed", isOn);
  tool("zoom").setAttribute("aria-pressed", isOn);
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
  if (button) enlarge(button);
});
tool("close").addEventListener("click", () => viewer.close());
tool("zoom").addEventListener("click", () => setZoom(!stage.classList.contains("zoomed")));
tool("save").addEventListener("click", save);
