// Tells what lies at the place of a map that is pointed at, tapped, or reached with the arrow keys.
const pointed = document.getElementById("pointed");
const cursor = document.getElementById("cursor");
const spotsByFigure = new Map();
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const POINTER_REACH = { mouse: 3, pen: 8, touch: 24 }; // pixels
const MARGIN = 40; // pixels that stay in view around a place
let currentSpot = null;
let told = null; // while the tooltip shows: its map, and where on the screen its place was

function mapAt(element) {
  const holder = element.closest(".enlarge, .stage");
  const button = holder === stage ? enlargedFrom : holder;
  // The map among the tasks has no places of its own, and reads those of its run.
  const run = document.getElementById(button?.closest(".task")?.dataset.mapOf);
  const figure = run?.querySelector(".figure") ?? button?.closest(".figure");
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

const onScreen = (map, spot) => new DOMPoint(spot[0], spot[1]).matrixTransform(map.svg.getScreenCTM());
const onMap = (map, x, y) => new DOMPoint(x, y).matrixTransform(map.svg.getScreenCTM().inverse());
const frame = () => (viewer.open ? stage.getBoundingClientRect() : new DOMRect(0, 0, innerWidth, innerHeight));

function tell(map, spot) {
  const at = onScreen(map, spot);
  currentSpot = spot;
  told = { map, at };
  (viewer.open ? viewer : document.querySelector("main")).append(cursor, pointed);
  pointed.textContent = spot.slice(2).map((line) => map.lines[line]).join("\n");
  pointed.hidden = cursor.hidden = false;
  Object.assign(cursor.style, { left: `${at.x}px`, top: `${at.y}px` });
  pointed.style.left = "0"; // so that its last place does not squeeze it
  const fitsBelow = at.y + 14 + pointed.offsetHeight < innerHeight;
  pointed.style.top = `${Math.max(4, fitsBelow ? at.y + 14 : at.y - 14 - pointed.offsetHeight)}px`;
  pointed.style.left = `${Math.max(4, Math.min(at.x, innerWidth - pointed.offsetWidth - 4))}px`;
}

function stopTelling() {
  told = null;
  pointed.hidden = cursor.hidden = true;
}

// Scrolls just far enough to show a place, and tells of it.
function follow(map, spot) {
  const at = onScreen(map, spot);
  const { left, right, top, bottom } = frame();
  const beyond = (value, low, high) => value - Math.max(low + MARGIN, Math.min(value, high - MARGIN));
  (viewer.open ? stage : window).scrollBy(beyond(at.x, left, right), beyond(at.y, top, bottom));
  tell(map, spot);
}

function onPointer(event) {
  const map = mapAt(event.target);
  if (map) {
    const at = onMap(map, event.clientX, event.clientY);
    const { spot, distance } = nearest(map.spots, at.x, at.y);
    const reach = (POINTER_REACH[event.pointerType] ?? POINTER_REACH.mouse) / map.svg.getScreenCTM().a;
    if (distance <= Math.max(map.reach, reach)) return tell(map, spot);
  }
  stopTelling();
}

// The keys go on from the last place if it is in view, and else start in the middle of what is.
function nextSpot(map, step) {
  const { left, right, top, bottom } = frame();
  const last = map.spots.includes(currentSpot) && onScreen(map, currentSpot);
  if (!last || last.x < left || last.x > right || last.y < top || last.y > bottom) {
    const box = viewer.open ? frame() : map.svg.getBoundingClientRect();
    const middle = onMap(map, box.x + box.width / 2, box.y + box.height / 2);
    return nearest(map.spots, middle.x, middle.y).spot;
  }
  const [x, y] = currentSpot;
  const ahead = map.spots.filter((spot) => (spot[0] - x) * step[0] + (spot[1] - y) * step[1] > 0);
  return nearest(ahead, x + 2 * step[0] * map.reach, y + 2 * step[1] * map.reach).spot ?? currentSpot;
}

function onKey(event) {
  if (event.key === "Escape" && told) {
    event.preventDefault(); // an enlarged map stays open until the next Escape
    return stopTelling();
  }
  if (event.key === "Tab") return stopTelling();
  const step = !event.altKey && !event.metaKey && ARROWS[event.key];
  const map = step && mapAt(viewer.open ? stage : event.target);
  if (!map) return;
  event.preventDefault();
  follow(map, nextSpot(map, step));
}

// The scrolling that `follow` does leaves the place where it was told, so only the reader's closes the tooltip.
function onScroll() {
  const now = told && onScreen(told.map, currentSpot);
  if (now && Math.hypot(now.x - told.at.x, now.y - told.at.y) > 1) stopTelling();
}

document.addEventListener("pointermove", onPointer);
document.addEventListener("pointerdown", onPointer);
document.addEventListener("keydown", onKey);
document.addEventListener("scroll", onScroll, true);
addEventListener("resize", onScroll);
viewer.addEventListener("close", stopTelling);
// The tap that enlarges a map also reads the place under it, and zooming stays with the last place.
document.addEventListener("click", ({ target, pointerType }) => {
  const isZoom = target === tool("zoom");
  const map = (isZoom || target.closest(".enlarge")) && viewer.open && mapAt(stage);
  if (!map) return;
  const keepsPlace = isZoom || (told && pointerType !== "mouse");
  if (!keepsPlace || !map.spots.includes(currentSpot)) return stopTelling();
  const at = onScreen(map, currentSpot);
  const { x, y, width, height } = frame();
  stage.scrollBy(at.x - x - width / 2, at.y - y - height / 2);
  tell(map, currentSpot);
});
