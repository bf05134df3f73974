// Tells what lies at the place of a map that is pointed at, or reached with the arrow keys.
const pointed = document.getElementById("pointed");
const spotsByFigure = new Map();
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
let currentSpot = null;

function mapAt(element) {
  const holder = element.closest(".enlarge, .stage");
  const figure = (holder === stage ? enlargedFrom : holder)?.closest(".figure");
  const packed = figure?.querySelector(".spots");
  if (!packed) return null;
  if (!spotsByFigure.has(figure)) spotsByFigure.set(figure, JSON.parse(packed.content.textContent));
  return { svg: holder.querySelector("svg"), reach: Number(figure.dataset.reach), ...spotsByFigure.get(figure) };
}

function nearest(spots, x, y) {
  const distance = (spot) => Math.max(Math.abs(spot[0] - x), Math.abs(spot[1] - y));
  const spot = spots.reduce((best, other) => (distance(other) < distance(best) ? other : best), spots[0]);
  return { spot, distance: spot ? distance(spot) : Infinity };
}

function tell(map, spot) {
  currentSpot = spot;
  (viewer.open ? viewer : document.querySelector("main")).append(pointed);
  pointed.textContent = spot.slice(2).map((line) => map.lines[line]).join("\n");
  pointed.hidden = false;
  const at = new DOMPoint(spot[0], spot[1]).matrixTransform(map.svg.getScreenCTM());
  const fitsBelow = at.y + 14 + pointed.offsetHeight < innerHeight;
  pointed.style.left = `${Math.max(4, Math.min(at.x, innerWidth - pointed.offsetWidth - 4))}px`;
  pointed.style.top = `${Math.max(4, fitsBelow ? at.y + 14 : at.y - 14 - pointed.offsetHeight)}px`;
}

function onPointer(event) {
  const map = mapAt(event.target);
  pointed.hidden = true;
  if (!map) return;
  const toMap = map.svg.getScreenCTM().inverse();
  const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(toMap);
  const { spot, distance } = nearest(map.spots, at.x, at.y);
  if (distance <= Math.max(map.reach, 3 * toMap.a)) tell(map, spot);
}

document.addEventListener("pointermove", onPointer);
document.addEventListener("pointerdown", onPointer);
document.addEventListener("focusout", () => (pointed.hidden = true));
document.addEventListener("keydown", (event) => {
  const step = ARROWS[event.key];
  const map = step && mapAt(event.target);
  if (!map) return;
  event.preventDefault();
  if (!map.spots.includes(currentSpot)) return tell(map, map.spots[0]);
  const [x, y] = currentSpot;
  const ahead = map.spots.filter((spot) => (spot[0] - x) * step[0] + (spot[1] - y) * step[1] > 0);
  tell(map, nearest(ahead, x + 2 * step[0] * map.reach, y + 2 * step[1] * map.reach).spot ?? currentSpot);
});
