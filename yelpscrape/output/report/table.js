// The table of businesses.

import { columns, everyone } from "./data.js";
import { add, addLink, addTag, byId, number, pager } from "./dom.js";
import { openRecord } from "./record.js";

const TABLE_COLUMNS = [
  { title: "Name", name: "name" },
  { title: "Rating", name: "rating", isFigure: true, show: (rating) => rating.toFixed(1) },
  { title: "Reviews", name: "review_count", isFigure: true, show: number },
  { title: "Price", name: "price" },
  { title: "Categories", name: "categories", show: (titles) => titles.join(", ") },
  { title: "Street", name: "street" },
  { title: "Town", name: "city" },
  { title: "Phone", name: "phone" },
  {
    title: "Website",
    name: "website",
    show: (url) => url.replace(/^https?:\/\/(www\.)?|\/$/g, ""),
  },
].filter(({ name }) => columns[name].some((value) => String(value ?? "")));

// Every business, in the table's order. They come with the most reviewed first.
export const order = [...everyone];

function addBusiness(line, row) {
  for (const { title, name, isFigure, show = String } of TABLE_COLUMNS) {
    const value = columns[name][row];
    const text = value === null ? "" : show(value);
    const cell = add(line, "td", "", { className: isFigure ? `${name} figure` : name });
    cell.dataset.title = title;
    if (name === "name") {
      add(cell, "button", text, { className: "plain" });
      if (columns.status[row] !== "listed") addTag(cell, columns.status[row]);
    } else if (text) {
      addLink(cell, text, name === "website" ? value : null);
    }
  }
  line.addEventListener("click", (event) => event.target.closest("a") || openRecord(row));
}

function sortBy({ name, isFigure, heading }) {
  const was = heading.getAttribute("aria-sort");
  const isDescending = was ? was === "ascending" : isFigure;
  for (const column of TABLE_COLUMNS) column.heading.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
  const compare = isFigure ? (a, b) => a - b : new Intl.Collator("en").compare;
  const values = columns[name];
  order.sort((one, other) => {
    const [a, b] = [values[one], values[other]];
    if (a === null || b === null) return (a === null) - (b === null);
    return isDescending ? compare(b, a) : compare(a, b);
  });
}

// Returns the function that shows a list of businesses.
export function setUpTable(onSort) {
  for (const column of TABLE_COLUMNS) {
    column.heading = add(byId("headings"), "th", "", {
      className: column.isFigure ? "figure" : "",
    });
    if (column.name === "review_count") column.heading.setAttribute("aria-sort", "descending");
    add(column.heading, "button", column.title, { className: "plain" }).addEventListener(
      "click",
      () => {
        sortBy(column);
        onSort();
      },
    );
  }
  return pager(byId("businesses"), 25, addBusiness);
}
