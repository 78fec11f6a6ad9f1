"use strict";
// Scraped text only ever goes into textContent, and a link is made only of an http(s) address.
const { rows, cells } = JSON.parse(document.getElementById("data").textContent);
const [NAME, RATING, REVIEWS, PRICE, STREET, CITY, PHONE, WEBSITE, URL_, CATEGORIES, LAT, LON] = Array(12).keys();
const COLUMNS = [
  { title: "Name", at: NAME, link: URL_ },
  { title: "Rating", at: RATING, figure: true, show: (rating) => rating.toFixed(1) },
  { title: "Reviews", at: REVIEWS, figure: true, show: (count) => count.toLocaleString("en") },
  { title: "Price", at: PRICE },
  { title: "Categories", at: CATEGORIES },
  { title: "Street", at: STREET },
  { title: "City", at: CITY },
  { title: "Phone", at: PHONE },
  { title: "Website", at: WEBSITE, link: WEBSITE, show: (url) => url.replace(/^https?:\/\/(www\.)?|\/$/g, "") },
].filter((column) => rows.some((row) => row[column.at] !== null && row[column.at] !== ""));
const PAGE = 25;
const METRES_PER_DEGREE = 111195;
const byId = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

let matches = rows;
let first = 0;
let searchable;

function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function showRows() {
  byId("rows").replaceChildren();
  for (const row of matches.slice(first, first + PAGE)) {
    const line = add(byId("rows"), "tr");
    for (const { at, link, figure, show = String } of COLUMNS) {
      const text = row[at] === null ? "" : show(row[at]);
      const linked = /^https?:\/\//i.test(row[link] ?? "");
      const cell = Object.assign(add(line, "td", linked ? "" : text), { title: text, className: figure ? "figure" : "" });
      if (linked) Object.assign(add(cell, "a", text), { href: row[link], rel: "noreferrer", target: "_blank" });
    }
  }
  const last = Math.min(first + PAGE, matches.length);
  const range = `${(first + 1).toLocaleString("en")}–${last.toLocaleString("en")}`;
  byId("count").textContent = matches.length ? `${range} of ${matches.length.toLocaleString("en")}` : "No match";
  byId("back").disabled = first === 0;
  byId("on").disabled = last === matches.length;
}

function search() {
  const words = fold(byId("search").value).split(/\s+/).filter(Boolean);
  if (words.length) {
    searchable ??= new Map(rows.map((row) => [row, fold([row[NAME], row[CATEGORIES], row[STREET], row[CITY], row[PHONE]].join(" "))]));
  }
  matches = rows.filter((row) => words.every((word) => searchable.get(row).includes(word)));
  first = 0;
  showRows();
  drawMap();
}

function sortBy(column) {
  const was = column.heading.getAttribute("aria-sort");
  const descending = was ? was === "ascending" : column.figure;
  for (const { heading } of COLUMNS) heading.removeAttribute("aria-sort");
  column.heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const compare = column.figure ? (a, b) => a - b : new Intl.Collator("en").compare;
  rows.sort(({ [column.at]: a }, { [column.at]: b }) =>
    a === null || b === null ? (a === null) - (b === null) : compare(a, b) * (descending ? -1 : 1));
  search();
}

function boundsOf(cell) {
  if (!("radius" in cell)) return cell;
  const north = (cell.radius * (cell.square ?? 1)) / METRES_PER_DEGREE;
  const east = north / Math.cos((cell.latitude * Math.PI) / 180);
  return { west: cell.longitude - east, east: cell.longitude + east, south: cell.latitude - north, north: cell.latitude + north };
}

// Far-off businesses that serve the area would shrink the town to a dot, so they are framed out.
function frame() {
  const placed = rows.filter((row) => row[LAT] !== null);
  const boxes = placed.length ? [] : cells.map(boundsOf);
  const span = (values) => {
    const sorted = Float64Array.from(values).sort();
    const [low, high] = [0.1, 0.9].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
    const near = boxes.length ? sorted : sorted.filter((v) => v >= low - 2 * (high - low) && v <= high + 2 * (high - low));
    return [near[0] - 0.001, near.at(-1) + 0.001];
  };
  const [west, east] = span([...placed.map((row) => row[LON]), ...boxes.flatMap((box) => [box.west, box.east])]);
  const [south, north] = span([...placed.map((row) => row[LAT]), ...boxes.flatMap((box) => [box.south, box.north])]);
  return { west, east, south, north };
}

const view = byId("map") && frame();

function drawMap() {
  if (!view) return;
  const canvas = byId("map");
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const squeeze = Math.cos(((view.south + view.north) / 2) * (Math.PI / 180));
  const scale = 0.92 * Math.min(width / ((view.east - view.west) * squeeze), height / (view.north - view.south));
  const x = (longitude) => width / 2 + (longitude - (view.west + view.east) / 2) * squeeze * scale;
  const y = (latitude) => height / 2 - (latitude - (view.south + view.north) / 2) * scale;

  const drawCell = (cell) => {
    const { west, east, south, north } = boundsOf(cell);
    // However small a capped cell is, it must be seen.
    const least = cell.state === "read" ? 0 : 7;
    const [across, down] = [(x(east) - x(west)) / 2, (y(south) - y(north)) / 2].map((half) => Math.max(half, least));
    const [middleX, middleY] = [x((west + east) / 2), y((south + north) / 2)];
    pen.beginPath();
    if ("radius" in cell && !cell.square) pen.arc(middleX, middleY, down, 0, 2 * Math.PI);
    else pen.rect(middleX - across, middleY - down, 2 * across, 2 * down);
    [pen.strokeStyle, pen.fillStyle] = cell.state === "read" ? ["#bcc8d6", "#3b6ea808"] : ["#a5261d", "#a5261d22"];
    pen.fill();
    pen.stroke();
  };
  cells.filter((cell) => cell.state === "read").forEach(drawCell);
  pen.fillStyle = "#3b6ea8b0";
  const size = matches.length > 5000 ? 0.75 : 2.3;
  for (const row of matches) {
    if (row[LAT] === null) continue;
    if (size < 1) {
      pen.fillRect(x(row[LON]) - size, y(row[LAT]) - size, 2 * size, 2 * size);
    } else {
      pen.beginPath();
      pen.arc(x(row[LON]), y(row[LAT]), size, 0, 2 * Math.PI);
      pen.fill();
    }
  }
  cells.filter((cell) => cell.state !== "read").forEach(drawCell);

  const metresPerPixel = METRES_PER_DEGREE / scale;
  const power = 10 ** Math.floor(Math.log10(metresPerPixel * 110));
  const metres = power * [5, 2, 1].find((step) => step * power <= metresPerPixel * 110);
  Object.assign(pen, { fillStyle: "#5d6b7c", font: "12px system-ui, sans-serif" });
  pen.fillRect(12, height - 12, metres / metresPerPixel, 2);
  pen.fillText(metres >= 1000 ? `${metres / 1000} km` : `${metres} m`, 12, height - 18);
}

if (byId("rows")) {
  for (const column of COLUMNS) {
    column.heading = Object.assign(add(byId("headings"), "th"), { className: column.figure ? "figure" : "" });
    add(column.heading, "button", column.title).addEventListener("click", () => sortBy(column));
  }
  const turn = (step) => () => {
    first += step;
    showRows();
  };
  byId("back").addEventListener("click", turn(-PAGE));
  byId("on").addEventListener("click", turn(PAGE));
  byId("search").addEventListener("input", search);
  addEventListener("resize", drawMap);
  sortBy(COLUMNS.find((column) => column.at === REVIEWS) ?? COLUMNS[0]);
}
