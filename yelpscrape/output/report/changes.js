// Every change, by kind and a page at a time.

import { data } from "./data.js";
import { add, addLink, addTag, byId, inWords, number, pager } from "./dom.js";

function addChange(line, [kind, name, address, words, url]) {
  addTag(add(line, "td"), kind);
  const cell = add(line, "td");
  addLink(cell, name, url);
  add(cell, "span", address, { className: "quiet" });
  add(line, "td", words);
}

export function setUpChanges() {
  const show = pager(byId("changes"), 12, addChange);
  const kinds = [["all", data.changes], ...Map.groupBy(data.changes, ([kind]) => kind)];
  for (const [kind, changes] of kinds) {
    const text = `${inWords(kind)} (${number(changes.length)})`;
    add(byId("kinds"), "button", text, { className: `tag ${kind}` }).addEventListener(
      "click",
      (event) => {
        for (const button of byId("kinds").children)
          button.ariaPressed = String(button === event.target);
        show(changes);
      },
    );
  }
  byId("kinds").firstElementChild.click();
}
