// One business's full record, and the chosen ones as CSV.

import { columns, data, recordsOf } from "./data.js";
import { add, addLink, byId } from "./dom.js";

const LINKS = ["url", "website", "menu_url", "image_url"];
const formula = new RegExp(`^(?:${data.formula})`);
const inert = new RegExp(`^(?:${data.inert})$`);

export async function openRecord(row) {
  const [cells] = await recordsOf([row]);
  const dialog = byId("record");
  dialog.querySelector("h2").textContent = columns.name[row];
  const list = dialog.querySelector("dl");
  list.replaceChildren();
  data.fields.forEach((field, at) => {
    if (cells[at] === null || cells[at] === "") return;
    add(list, "dt", field);
    addLink(add(list, "dd"), String(cells[at]), LINKS.includes(field) ? cells[at] : null);
  });
  if (!dialog.open) dialog.showModal();
}

// As `scrapy export` writes it: text that a spreadsheet would run gets a leading quote.
function csvCell(value) {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "string") return value ?? "";
  const text = formula.test(value) && !inert.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export async function download(rows) {
  const lines = [data.fields, ...(await recordsOf(rows))].map(
    (cells) => `${cells.map(csvCell).join(",")}\r\n`,
  );
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `${data.run}.csv` }).click();
}
