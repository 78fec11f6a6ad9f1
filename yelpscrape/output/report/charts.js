// Bar charts of the chosen businesses, and their comparison by area.

import { columns } from "./data.js";
import { add, byId, number, pager } from "./dom.js";
import { countBy } from "./filters.js";

const TOP_CATEGORIES = 10;

function showBars(id, pairs) {
  const most = Math.max(1, ...pairs.map(([, count]) => count));
  byId(id).replaceChildren();
  for (const [label, count] of pairs) {
    add(byId(id), "dt", label);
    const value = add(byId(id), "dd");
    add(add(value, "span"), "i").style.width = `${(100 * count) / most}%`;
    add(value, "b", number(count));
  }
}

function mean(rows, name) {
  const values = rows.map((row) => columns[name][row]).filter((value) => value !== null);
  return values.length ? values.reduce((sum, value) => sum + value, 0) / values.length : null;
}

export function showCharts(rows) {
  const bands = new Map(Array.from({ length: 9 }, (_, step) => [5 - step / 2, 0]));
  for (const [rating, count] of countBy(rows, "rating")) {
    const band = Math.floor(rating * 2) / 2;
    if (bands.has(band)) bands.set(band, bands.get(band) + count);
  }
  const label = (band) => (band === 5 ? "5.0" : `${band.toFixed(1)}–${(band + 0.4).toFixed(1)}`);
  showBars(
    "ratings",
    [...bands].map(([band, count]) => [label(band), count]),
  );
  const prices = [...countBy(rows, "price")].sort(
    ([a], [b]) => (a?.length ?? 99) - (b?.length ?? 99),
  );
  showBars(
    "prices",
    prices.map(([price, count]) => [price ?? "not given", count]),
  );
  const categories = [...countBy(rows, "categories")].sort(([, a], [, b]) => b - a);
  showBars("categories", categories.slice(0, TOP_CATEGORIES));
  byId("chosen").textContent = `${number(rows.length)} shown`;
}

export function groupsOf(rows, name) {
  const groups = new Map();
  for (const row of rows) {
    for (const value of [columns[name][row]].flat()) {
      if (value !== null) (groups.get(value) ?? groups.set(value, []).get(value)).push(row);
    }
  }
  return [...groups].sort(([, a], [, b]) => b.length - a.length);
}

function addArea(line, [area, rows]) {
  const closed = rows.filter((row) => columns.status[row] === "closed").length;
  const reviews = mean(rows, "review_count");
  const figures = [
    number(rows.length),
    mean(rows, "rating")?.toFixed(2) ?? "",
    reviews === null ? "" : number(Math.round(reviews)),
    number(closed),
  ];
  add(line, "td", area);
  for (const figure of figures) add(line, "td", figure, { className: "figure" });
}

// Returns the function that compares a list of businesses.
export function setUpComparison() {
  const choice = byId("by");
  for (const option of [...choice.options]) {
    if (!columns[option.value].some((value) => String(value ?? ""))) option.remove();
  }
  byId("comparison").hidden = choice.length === 0;
  const show = pager(byId("comparison"), 8, addArea);
  let latest = [];
  function compare(rows) {
    latest = rows;
    if (choice.value) show(groupsOf(rows, choice.value));
  }
  choice.addEventListener("input", () => compare(latest));
  return compare;
}
