// Drawing the businesses, the searched cells, and the names of places.

import { groupsOf } from "./charts.js";
import { columns, data, everyone } from "./data.js";
import { byId } from "./dom.js";
import { openRecord } from "./record.js";
import { METRES_PER_DEGREE, steer, View } from "./view.js";

const MOST_PLACE_NAMES = 300;
// With no more businesses than this in view, each is named.
const MOST_NAMED = 30;
// With more than this in view, they are drawn as specks.
const MOST_DOTS = 5000;
const REACH = 14;

const isPlaced = (row) => columns.latitude[row] !== null;
const colourOf = (name) => getComputedStyle(byId(`key-${name}`)).color;

// Towns come first, so they win where names would overlap.
function placeNames() {
  const placed = everyone.filter(isPlaced);
  const middle = (rows, name) =>
    Float64Array.from(rows, (row) => columns[name][row]).sort()[rows.length >> 1];
  return ["city", "neighborhoods", "postal_code"].flatMap((name) =>
    groupsOf(placed, name)
      .slice(0, MOST_PLACE_NAMES)
      .map(([text, rows]) => ({
        text,
        longitude: middle(rows, "longitude"),
        latitude: middle(rows, "latitude"),
        font: name === "city" ? "600 13px" : "11px",
      })),
  );
}

function drawCells(pen, view, cells, colour, least) {
  pen.strokeStyle = colour;
  pen.beginPath();
  for (const { west, east, south, north, is_round: isRound } of cells) {
    const [x, y] = [view.x((west + east) / 2), view.y((south + north) / 2)];
    const [across, down] = [view.x(east) - x, view.y(south) - y].map((half) =>
      Math.max(half, least),
    );
    if (isRound) {
      pen.moveTo(x + down, y);
      pen.arc(x, y, down, 0, 2 * Math.PI);
    } else {
      pen.rect(x - across, y - down, 2 * across, 2 * down);
    }
  }
  pen.stroke();
}

function drawBusinesses(pen, spots) {
  for (const [status, own] of Map.groupBy(spots, ({ row }) => columns.status[row])) {
    pen.fillStyle = colourOf(status);
    const areSpecks = own.length > MOST_DOTS;
    for (const { x, y } of own) {
      if (areSpecks) {
        pen.fillRect(x - 0.75, y - 0.75, 1.5, 1.5);
      } else {
        pen.beginPath();
        pen.arc(x, y, status === "listed" ? 2.6 : 4, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }
}

function drawLabels(pen, view, labels) {
  const taken = [];
  const { color, backgroundColor } = getComputedStyle(view.canvas);
  Object.assign(pen, {
    fillStyle: color,
    strokeStyle: backgroundColor,
    lineWidth: 3,
    textAlign: "center",
  });
  for (const { text, longitude, latitude, font } of labels) {
    const [x, y] = [view.x(longitude), view.y(latitude) - 7];
    if (x < 0 || x > view.width || y < 0 || y > view.height) continue;
    pen.font = `${font} system-ui, sans-serif`;
    const half = pen.measureText(text).width / 2 + 12;
    if (taken.some((each) => Math.abs(each.x - x) < each.half + half && Math.abs(each.y - y) < 26))
      continue;
    taken.push({ x, y, half });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}

function showScale(view) {
  const metresPerPixel = METRES_PER_DEGREE / view.scale;
  const power = 10 ** Math.floor(Math.log10(metresPerPixel * 110));
  const metres = power * [5, 2, 1].find((step) => step * power <= metresPerPixel * 110);
  byId("scale").style.width = `${metres / metresPerPixel}px`;
  byId("scale").textContent = metres >= 1000 ? `${metres / 1000} km` : `${metres} m`;
}

// Returns the function that draws a list of businesses.
export function setUpMap() {
  const canvas = byId("map");
  const view = new View(canvas, data.frame);
  const names = placeNames();
  let [shown, spots, isDue] = [[], [], false];

  function draw() {
    isDue = false;
    view.measure();
    canvas.width = view.width * devicePixelRatio;
    canvas.height = view.height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    spots = shown
      .map((row) => ({ row, x: view.x(columns.longitude[row]), y: view.y(columns.latitude[row]) }))
      .filter(({ x, y }) => x >= 0 && x <= view.width && y >= 0 && y <= view.height);
    drawCells(
      pen,
      view,
      data.cells.filter((cell) => cell.state === "read"),
      colourOf("read"),
      0,
    );
    drawBusinesses(pen, spots);
    // However small a capped cell is, it must be seen.
    drawCells(
      pen,
      view,
      data.cells.filter((cell) => cell.state !== "read"),
      colourOf("closed"),
      7,
    );
    const own = (spots.length <= MOST_NAMED ? spots : []).map(({ row }) => ({
      text: columns.name[row],
      longitude: columns.longitude[row],
      latitude: columns.latitude[row],
      font: "12px",
    }));
    drawLabels(pen, view, [...own, ...names]);
    showScale(view);
    canvas.setAttribute("aria-label", `Map with ${spots.length} businesses in view`);
  }

  function onMove() {
    if (!isDue) requestAnimationFrame(draw);
    isDue = true;
  }

  function nearest(x, y, reach = REACH) {
    let [best, least] = [null, reach];
    for (const spot of spots) {
      const distance = Math.hypot(spot.x - x, spot.y - y);
      if (distance < least) [best, least] = [spot.row, distance];
    }
    return best;
  }

  function onHover(x, y) {
    const row = nearest(x, y);
    const parts = row === null ? [] : [columns.name[row], columns.street[row]];
    byId("pointed").textContent = parts.filter(Boolean).join(", ");
    canvas.style.cursor = row === null ? "" : "pointer";
  }

  function onPick(x, y, reach) {
    const row = nearest(x, y, reach);
    if (row !== null) openRecord(row);
  }

  steer(view, { onMove, onHover, onPick });
  addEventListener("resize", () => {
    if (view.width !== canvas.clientWidth) view.reset();
    onMove();
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", onMove);
  byId("theme").addEventListener("click", onMove);
  return (rows) => {
    shown = rows.filter(isPlaced);
    draw();
  };
}
