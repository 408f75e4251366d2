// The tables under the tree, which can be sorted and filtered.

// A column has a `name`, a `value` for each row, and may have a `kind` (url, number or word) and a `format`.
function sortableTable({ id, heading, columns, rows, onChoose }) {
  const body = html("tbody");
  const footer = html("div");
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": `Filter ${heading}`, input: refresh });
  const headers = columns.map((column, at) =>
    html("th", { scope: "col", class: column.kind ?? null }, html("button", { click: () => sort(at) }, column.name)),
  );

  function sort(at) {
    const { value, kind } = columns[at];
    const was = headers[at].getAttribute("aria-sort");
    const descending = was ? was === "ascending" : kind === "number";
    const compare = kind === "number" ? (a, b) => (a ?? -1) - (b ?? -1) : (a, b) => compareText(a ?? "", b ?? "");
    rows = [...rows].sort((a, b) => compare(value(a), value(b)) * (descending ? -1 : 1));
    for (const header of headers) header.removeAttribute("aria-sort");
    headers[at].setAttribute("aria-sort", descending ? "descending" : "ascending");
    refresh();
  }

  function refresh() {
    const query = filter.value.trim().toLowerCase();
    const matches = (row) => columns.some(({ value }) => `${value(row) ?? ""}`.toLowerCase().includes(query));
    const found = query ? rows.filter(matches) : rows;
    body.replaceChildren();
    const more = inSteps(body, found, (row) => html("tr", {}, columns.map((column) => cell(column, row))), 20);
    footer.replaceChildren(found.length ? more : html("p", { class: "quiet" }, "No row matches."));
  }

  function cell({ value, kind = null, format = formatNumber }, row) {
    const content = value(row) ?? "";
    if (kind === "number") return html("td", { class: kind }, content === "" ? "" : format(content));
    if (kind !== "url") return html("td", { class: kind }, content.replaceAll(`${home}/`, "/"));
    const node = nodeAt.get(content.split("#")[0]);
    const text = shortUrl(content);
    return html("td", {}, node ? html("button", { class: "go", click: () => onChoose(node) }, text) : text);
  }

  refresh();
  return html(
    "div",
    { id, class: "table" },
    html("div", { class: "bar" }, html("h3", {}, heading), filter),
    html("div", { class: "rows" }, html("table", { "aria-label": heading }, html("thead", {}, html("tr", {}, headers)), body)),
    footer,
  );
}

const column = (name, field, kind) => ({ name, kind, value: (row) => row[field] });

function drawProblems(onChoose) {
  const ofLinks = [column("Target", "url", "url"), column("On page", "from", "url"), column("Link text", "text"), column("Detail", "detail")];
  const others = {
    orphan: [column("Page", "url", "url"), column("Listed in", "from", "url")],
    duplicate: [column("Page", "url", "url"), column("Same text as", "from", "url")],
  };
  const tables = [...groupBy(problems, (problem) => problem.problem)].map(([name, rows]) => {
    const heading = `${report.headings[name]} (${formatNumber(rows.length)})`;
    return sortableTable({ id: name, heading, columns: others[name] ?? ofLinks, rows, onChoose });
  });
  const note = html(
    "div",
    { id: "coverage", class: "note" },
    html("p", {}, !tables.length && html("strong", { class: "good" }, "No problems found. "), `${report.coverage}.`),
    html("ul", { class: "quiet" }, report.unchecked.map(([count, why]) => html("li", {}, `${formatNumber(count)} ${why}`))),
    report.caveats.map((caveat) => html("p", { class: "quiet" }, caveat)),
  );
  fill(byId("problems"), {}, [note, tables]);
}

function drawChanges(onChoose) {
  const { changes } = report;
  const totals = changes?.totals.replace(/([\d,]+) (page|link)_/g, (_, n, noun) => `${n} ${noun}${n === "1" ? "" : "s"} `);
  const note = changes ? `Since run ${changes.against}: ${inWords(totals)}.` : "There is no earlier run to compare with.";
  const columns = [
    { name: "Change", kind: "word", value: (row) => inWords(row.change) },
    column("URL", "url", "url"),
    column("On page", "from", "url"),
    column("Text", "text"),
    column("Detail", "detail"),
  ];
  fill(byId("changes"), {}, [
    html("p", { class: "note" }, note),
    changes?.rows.length > 0 && sortableTable({ id: "change", heading: "What changed", columns, rows: changes.rows, onChoose }),
  ]);
}

function drawUrls(onChoose) {
  const columns = [
    column("URL", "url", "url"),
    column("Title", "title"),
    { name: "Outcome", kind: "word", value: (node) => inWords(node.outcome) },
    column("Status", "status", "number"),
    column("Depth", "depth", "number"),
    column("Links in", "inlinks", "number"),
    { name: "Links out", kind: "number", value: (node) => node.targets.length },
    { ...column("Rank", "rank", "number"), format: (rank) => rank.toFixed(2) },
  ];
  const rows = [...nodes].sort((a, b) => (b.rank ?? -1) - (a.rank ?? -1));
  fill(byId("urls"), {}, [
    html("p", { class: "note" }, "Rank is PageRank without the links that most pages carry. The average page has 1."),
    sortableTable({ id: "url", heading: counted(rows.length, "URL"), columns, rows, onChoose }),
  ]);
}
