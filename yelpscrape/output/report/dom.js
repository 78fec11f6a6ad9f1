// Scraped text only ever goes into textContent, and a link is made only of an http(s) address.

export const byId = (id) => document.getElementById(id);
const numbers = new Intl.NumberFormat("en");
export const number = (value) => numbers.format(value);
export const inWords = (name) => name.replace("_", " ");

export function add(parent, tag, text = "", properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.textContent = text;
  return parent.appendChild(element);
}

export function addLink(parent, text, address) {
  if (!/^https?:\/\//i.test(address ?? "")) return add(parent, "span", text);
  return add(parent, "a", text, { href: address, rel: "noreferrer", target: "_blank" });
}

export function addTag(parent, kind) {
  return add(parent, "span", inWords(kind), { className: `tag ${kind}` });
}

// Returns the function that takes a new list. `section` holds a body, a count and two buttons.
export function pager(section, size, addRow) {
  const part = (name) => section.querySelector(name);
  let [items, first] = [[], 0];
  function show() {
    const last = Math.min(first + size, items.length);
    part("tbody").replaceChildren();
    for (const item of items.slice(first, last)) addRow(add(part("tbody"), "tr"), item);
    const range = `${number(first + 1)}–${number(last)} of ${number(items.length)}`;
    part(".count").textContent = items.length ? range : "No match";
    part(".back").disabled = first === 0;
    part(".on").disabled = last === items.length;
  }
  const turn = (step) => () => {
    first += step;
    show();
  };
  part(".back").addEventListener("click", turn(-size));
  part(".on").addEventListener("click", turn(size));
  return (list) => {
    [items, first] = [list, 0];
    show();
  };
}
