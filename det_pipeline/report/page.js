"use strict";
// Text from users and models only ever becomes text nodes: nothing here parses a string as HTML.

const data = JSON.parse(document.getElementById("data").textContent);
const PAGE_SIZE = 15;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const quiet = (text) => element("span", "quiet", text);
const heading = (...parts) => element("h3", "", ...parts);
const calls = (count) => `${count} call${count === 1 ? "" : "s"}`;
// A change of nothing but white space would otherwise be invisible.
const visible = (text) => (text.trim() ? text : text.replaceAll(" ", "·")).replaceAll("\n", "↵\n");

function marked(segments, hiddenKind) {
  const nodes = segments
    .filter(([kind]) => kind !== hiddenKind)
    .map(([kind, text]) => {
      if (kind === "=") return text;
      return kind === "…" ? element("span", "skipped", text) : element(kind === "-" ? "del" : "ins", "", visible(text));
    });
  return element("pre", "", nodes.some(Boolean) ? nodes : quiet("(empty)"));
}

function table(header, rows) {
  const line = (tag, cells) => element("tr", "", cells.map((cell) => element(tag, "", cell)));
  return element("table", "", element("thead", "", line("th", header)), element("tbody", "", rows.map((row) => line("td", row))));
}

function repeatsDetail({ fork, fields, outputs, others }) {
  const parts = [];
  if (fork) {
    const lead = (fork.at > [...fork.before].length ? "…" : "") + fork.before;
    const branches = fork.branches.map(([count, text]) =>
      element("div", "", quiet(`${calls(count)}: `), element("ins", "", text ? text.replaceAll("\n", "↵") : "(ends here)")),
    );
    parts.push(heading(fork.at ? `The repeats fork after ${fork.at} characters` : "The repeats fork at the first word"));
    parts.push(element("pre", "fork", lead, branches));
  }
  if (fields) {
    const values = (counted) => counted.map(([count, value]) => element("div", "", quiet(`${count}× `), value));
    parts.push(heading("Unstable fields"));
    parts.push(table(["Path", "Present", "Values"], fields.map(([path, present, counted]) => [path, present, values(counted)])));
  }
  outputs.forEach(({ count, segments }, index) => {
    const role = outputs.length === 1 ? "the only output" : index ? "against the first" : count > 1 ? "the most common output" : "the most typical output";
    parts.push(heading(`${calls(count)} `, quiet(role)), marked(segments));
  });
  return [...parts, others && element("p", "quiet", others), !outputs.length && element("p", "quiet", "No output was recorded.")];
}

function changeDetail({ changes, sides, segments }) {
  const side = (name, shown, hiddenKind) =>
    element(
      "div",
      "",
      heading(`${name} `, shown && quiet(`${shown.count} of ${calls(shown.calls)}; ${shown.distinct} distinct`)),
      shown ? marked(segments, hiddenKind) : quiet("No output."),
    );
  return [
    element("ul", "", changes.map((change) => element("li", "", change))),
    element("div", "sides", side("Baseline", sides[0], "+"), side("Candidate", sides[1], "-")),
  ];
}

function caseRow(view, kind, columns) {
  const badges = view.flags.filter((flag) => flag !== "varies").map((flag) => element("span", "badge", kind.flags[flag]));
  const name = element("span", "", element("b", "", view.id), view.category && element("span", "quiet category", view.category), badges);
  const cells = columns.map((index) => {
    const cell = element("span", "", view.cells[index]);
    cell.dataset.label = kind.columns[index];
    return cell;
  });
  const row = element("details", "case", element("summary", "row", name, cells));
  const fill = () => {
    const prompt = view.prompt ? [heading("Prompt"), element("pre", "prompt", view.prompt)] : [];
    const leftOut = element("p", "quiet", "Its texts are left out to keep this file small. They are in the calls table.");
    row.append(element("div", "detail", prompt, "prompt" in view ? kind.detail(view) : leftOut));
  };
  row.addEventListener("toggle", fill, { once: true });
  return row;
}

function searchText(view) {
  const texts = (view.outputs ?? [view]).flatMap(({ segments = [] }) =>
    ["+", "-"].map((hidden) => segments.map(([kind, text]) => (kind === hidden || kind === "…" ? "" : text)).join("")),
  );
  return [view.id, view.category, view.prompt, ...texts].join("\n").toLowerCase();
}

function setUpListing(section, listings, kind) {
  const [chooser, flag, category, search] = section.querySelectorAll("select, input");
  const [count, list, more] = [".count", ".list", ".more"].map((selector) => section.querySelector(selector));
  const offer = (select, options) => select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  let matches, columns;

  function showMore() {
    const shown = list.querySelectorAll(".case").length;
    const size = shown ? 4 * PAGE_SIZE : PAGE_SIZE;
    list.append(...matches.slice(shown, shown + size).map((view) => caseRow(view, kind, columns)));
    more.hidden = shown + size >= matches.length;
  }

  function filter() {
    const { views, total, with_text: withText } = listings[chooser.selectedIndex];
    const words = search.value.trim().toLowerCase();
    matches = views.filter(
      (view) =>
        (!flag.value || view.flags.includes(flag.value)) &&
        (!category.value || view.category === category.value) &&
        (!words || (view.searchText ??= searchText(view)).includes(words)),
    );
    const reach = withText < total ? ` The first ${withText} have their texts here; the rest are searched by id only.` : "";
    count.textContent = `${matches.length} of ${total} cases.${reach}`;
    list.style.setProperty("--cells", columns.length);
    list.replaceChildren(element("div", "row head", ["Case", ...columns.map((i) => kind.columns[i])].map((label) => element("span", "", label))));
    showMore();
  }

  function choose() {
    const { views } = listings[chooser.selectedIndex];
    const flagged = Object.entries(kind.flags).map(([name, label]) => [name, label, views.filter((view) => view.flags.includes(name)).length]);
    offer(flag, [["", "all cases"], ...flagged.filter(([, , n]) => n).map(([name, label, n]) => [name, `${label} (${n})`])]);
    offer(category, [["", "all"], ...[...new Set(views.map((view) => view.category).filter(Boolean))].sort().map((name) => [name, name])]);
    columns = [...kind.columns.keys()].filter((index) => views.some((view) => view.cells[index] !== "–"));
    filter();
    if (matches.length) list.querySelector(".case").open = true;
  }

  offer(chooser, listings.map(({ label }, index) => [index, label]));
  chooser.addEventListener("change", choose);
  for (const control of [flag, category, search]) control.addEventListener("input", filter);
  more.addEventListener("click", showMore);
  choose();
}

function drawVisibleCharts() {
  for (const holder of document.querySelectorAll("[data-chart]:empty")) {
    if (holder.offsetParent) vegaEmbed(holder, data.charts[holder.dataset.chart], { actions: false, renderer: "svg" });
  }
}

setUpListing(document.getElementById("cases"), data.cases, {
  columns: ["Outputs", "Exact match", "Edit distance", "Semantic", "Format pass", "Accuracy"],
  flags: { varies: "varies", format: "bad format", wrong: "wrong answers", refused: "refusals", errors: "failed calls", critical: "critical" },
  detail: repeatsDetail,
});
if (data.changes.length) {
  setUpListing(document.getElementById("changes"), data.changes, {
    columns: ["Distance between", "Exact match", "Format pass", "Accuracy"],
    flags: { changed: "changed", drifted: "drifted", format: "format regressed", wrong: "less accurate", unpaired: "unpaired", critical: "critical" },
    detail: changeDetail,
  });
}
document.querySelector("[name=trend]")?.addEventListener("change", ({ target }) => {
  document.querySelectorAll(".trend").forEach((trend, index) => (trend.hidden = index !== target.selectedIndex));
  drawVisibleCharts();
});
drawVisibleCharts();
