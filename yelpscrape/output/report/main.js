import { setUpChanges } from "./changes.js";
import { setUpComparison, showCharts } from "./charts.js";
import { byId } from "./dom.js";
import { chosen, prepareSearch, setUpFilters } from "./filters.js";
import { setUpMap } from "./map.js";
import { download } from "./record.js";
import { order, setUpTable } from "./table.js";

function setUpExplorer() {
  let matches = [];
  const showTable = setUpTable(update);
  const views = [showTable, showCharts, setUpComparison(), ...(byId("map") ? [setUpMap()] : [])];
  function update() {
    matches = order.filter(chosen());
    for (const show of views) show(matches);
  }
  setUpFilters(update);
  byId("download").addEventListener("click", () => download(matches));
  // After the first frame, so that it delays neither that nor the first search.
  requestAnimationFrame(() => setTimeout(prepareSearch));
}

byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
if (byId("kinds")) setUpChanges();
if (byId("filters")) setUpExplorer();
