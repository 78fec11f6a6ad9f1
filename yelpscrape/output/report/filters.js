// The controls that choose businesses. Their values are kept in the address, so Back restores them.

import { columns, everyone } from "./data.js";
import { add, byId, number } from "./dom.js";

const SEARCHED = ["name", "categories", "street", "city", "postal_code", "phone"];
const FEWEST_PHONE_DIGITS = 7;

let searchable;

// Without case, accents or apostrophes, so that Joe's finds Joe’s.
function fold(text) {
  return text
    .normalize("NFKD")
    .replace(/[\p{M}'‘’`ʼ]/gu, "")
    .toLowerCase();
}

export function prepareSearch() {
  const line = (row) => SEARCHED.map((name) => columns[name][row] ?? "").join(" ");
  searchable ??= fold(everyone.map(line).join("\0")).split("\0");
}

function wordsOf(typed) {
  const digits = typed.replace(/\D/g, "");
  const isPhone = /^[\d\s()+./-]+$/.test(typed) && digits.length >= FEWEST_PHONE_DIGITS;
  // A phone is stored with its country's code, and without a national 0.
  return isPhone
    ? [digits.replace(/^0+/, "")]
    : fold(typed)
        .split(/[\s,]+/)
        .filter(Boolean);
}

export function countBy(rows, name) {
  const counts = new Map();
  for (const row of rows) {
    for (const value of [columns[name][row]].flat())
      counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return counts;
}

function fillChoices(id, name) {
  const counts = countBy(everyone, name);
  counts.delete(null);
  for (const value of [...counts.keys()].sort()) {
    add(byId(id), "option", `${value} (${number(counts.get(value))})`, { value });
  }
  byId(id).parentElement.hidden = counts.size === 0;
}

export function chosen() {
  const form = Object.fromEntries(new FormData(byId("filters")));
  const words = wordsOf(form.search);
  if (words.length) prepareSearch();
  const atLeast = (name, least) => least && ((row) => columns[name][row] >= Number(least));
  const equal = (name, value) => value && ((row) => columns[name][row] === value);
  const tests = [
    atLeast("rating", form.rating),
    atLeast("review_count", form.reviews),
    equal("price", form.price),
    equal("postal_code", form.postcode),
    form.category && ((row) => columns.categories[row].includes(form.category)),
    form.status !== "all" && (equal("status", form.status) || ((row) => columns.is_in_run[row])),
    words.length && ((row) => words.every((word) => searchable[row].includes(word))),
  ].filter(Boolean);
  return (row) => tests.every((test) => test(row));
}

export function setUpFilters(onChange) {
  const form = byId("filters");
  fillChoices("price", "price");
  fillChoices("category", "categories");
  fillChoices("postcode", "postal_code");
  function restore() {
    form.reset();
    for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
      const control = form.elements.namedItem(name);
      if (control) control.value = value;
    }
    onChange();
  }
  function save() {
    const given = [...new FormData(form)].filter(([, value]) => value);
    history.replaceState(null, "", `#${new URLSearchParams(given)}`);
    onChange();
  }
  form.addEventListener("input", save);
  form.addEventListener("submit", (event) => event.preventDefault());
  byId("clear").addEventListener("click", () => {
    form.reset();
    save();
  });
  addEventListener("pageshow", (event) => event.persisted && restore());
  addEventListener("hashchange", restore);
  restore();
}
