// The part of the world that the map shows, and moving it by mouse, touch and keys.

export const METRES_PER_DEGREE = 111195;
const KEY_STEP = 80;
const ZOOM_STEP = 1.5;
// In pixels for each degree: from the whole world to a single building.
const [WIDEST, CLOSEST] = [1, 2e6];
// A press that moves less than this is a click.
const SLIP = 5;

export class View {
  constructor(canvas, frame) {
    this.canvas = canvas;
    this.frame = frame;
    this.squeeze = Math.cos((((frame.south + frame.north) / 2) * Math.PI) / 180);
    this.reset();
  }

  measure() {
    this.width = this.canvas.clientWidth;
    this.height = this.canvas.clientHeight;
  }

  reset() {
    this.measure();
    const { west, east, south, north } = this.frame;
    this.longitude = (west + east) / 2;
    this.latitude = (south + north) / 2;
    const across = this.width / ((east - west) * this.squeeze);
    this.scale = 0.9 * Math.min(across, this.height / (north - south));
  }

  x(longitude) {
    return this.width / 2 + (longitude - this.longitude) * this.squeeze * this.scale;
  }

  y(latitude) {
    return this.height / 2 - (latitude - this.latitude) * this.scale;
  }

  pan(right, down) {
    this.longitude -= right / this.squeeze / this.scale;
    this.latitude += down / this.scale;
  }

  // The point at x, y stays where it is.
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    this.pan(this.width / 2 - x, this.height / 2 - y);
    this.scale = Math.min(Math.max(this.scale * factor, WIDEST), CLOSEST);
    this.pan(x - this.width / 2, y - this.height / 2);
  }
}

export function steer(view, { onMove, onHover, onPick }) {
  const { canvas } = view;
  const pressed = new Map();
  let slipped = 0;
  const moves = {
    ArrowLeft: () => view.pan(KEY_STEP, 0),
    ArrowRight: () => view.pan(-KEY_STEP, 0),
    ArrowUp: () => view.pan(0, KEY_STEP),
    ArrowDown: () => view.pan(0, -KEY_STEP),
    "+": () => view.zoom(ZOOM_STEP),
    "=": () => view.zoom(ZOOM_STEP),
    "-": () => view.zoom(1 / ZOOM_STEP),
    0: () => view.reset(),
    Enter: () => onPick(view.width / 2, view.height / 2, Number.POSITIVE_INFINITY),
  };
  function press(key) {
    moves[key]();
    onMove();
  }
  canvas.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(moves, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    press(event.key);
  });
  for (const button of canvas.parentElement.querySelectorAll("button")) {
    button.addEventListener("click", () => press(button.value));
  }
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    view.zoom(ZOOM_STEP ** -Math.sign(event.deltaY), event.offsetX, event.offsetY);
    onMove();
  });
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    slipped = pressed.size ? SLIP : 0;
    pressed.set(event.pointerId, [event.offsetX, event.offsetY]);
  });
  canvas.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
    if (!pressed.has(pointerId)) return onHover(x, y);
    const [fromX, fromY] = pressed.get(pointerId);
    const other = [...pressed].find(([id]) => id !== pointerId)?.[1];
    pressed.set(pointerId, [x, y]);
    slipped += Math.hypot(x - fromX, y - fromY);
    if (other) {
      const before = Math.hypot(fromX - other[0], fromY - other[1]) || 1;
      view.zoom(Math.hypot(x - other[0], y - other[1]) / before, ...other);
    } else {
      view.pan(x - fromX, y - fromY);
    }
    return onMove();
  });
  for (const type of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(type, (event) => pressed.delete(event.pointerId));
  }
  canvas.addEventListener(
    "click",
    (event) => slipped < SLIP && onPick(event.offsetX, event.offsetY),
  );
}
