// The overview of every kind of problem, and a table for each kind that was found.

const WEIGHTS = { failure: "Fails the audit", warning: "Warning", note: "Note" };
const badge = ({ weight }) => html("span", { class: `badge ${TONES[weight]}` }, WEIGHTS[weight]);

function drawProblems() {
  const order = Object.keys(WEIGHTS);
  const found = report.checks.filter(({ count }) => count);
  found.sort((a, b) => order.indexOf(a.kind.weight) - order.indexOf(b.kind.weight));
  fill(byId("problems"), {}, [
    found.length ? html("ul", { id: "kinds" }, found.map(summaryOf)) : html("p", { class: "good" }, "No problems found in what was checked."),
    html("div", { id: "others" }, otherKinds("None found", 0, "good"), otherKinds("Not checked", null, "quiet")),
    limitsNote("coverage", report.limits),
  ]);
  const byName = groupBy(problems, (finding) => finding.name);
  fill(byId("findings"), {}, found.map(({ kind }) => problemTable(kind, byName.get(kind.name)).element));
  byId("findings").hidden = !found.length;
}

function summaryOf({ kind, count }) {
  return html(
    "li",
    {},
    html("strong", { class: `number ${TONES[kind.weight]}` }, formatNumber(count)),
    address.link({ show: kind.name }, {}, kind.heading),
    badge(kind),
    html("span", { class: "remedy" }, kind.remedy),
  );
}

function otherKinds(label, count, tone) {
  const chips = report.checks
    .filter((check) => check.count === count)
    .map(({ kind }) => html("span", { title: `${WEIGHTS[kind.weight]}. ${kind.remedy}` }, kind.heading));
  return chips.length > 0 && html("p", { class: "chips" }, html("strong", { class: tone }, `${label}:`), chips);
}

function limitsNote(id, { headline, leftOut, caveats }) {
  return html(
    "div",
    { id, class: "note" },
    html("p", {}, headline + (leftOut.length ? ":" : ".")),
    html("ul", { class: "quiet" }, leftOut.map(([count, why]) => html("li", {}, `${formatNumber(count)} ${why}`))),
    caveats.map((caveat) => html("p", { class: "quiet" }, readable(caveat))),
  );
}

function problemTable(kind, findings) {
  const rows = findings.flatMap((finding) => finding.rows);
  const noSource = kind.of_links ? "a start URL" : "";
  const subject = field(kind.of_links ? "Target" : "Page", "url", "url");
  const source = { name: kind.source, kind: "url", value: (row) => row.from ?? noSource };
  const hasSources = kind.of_links || rows.some((row) => row.from);
  return new Table({
    name: kind.name,
    heading: kind.heading,
    note: html("p", { class: "remedy" }, badge(kind), ` ${kind.remedy}`),
    noun: kind.of_links ? "target" : "page",
    step: 10,
    rows,
    fields: [subject, field("Detail", "detail"), source, field("Text", "text")],
    gather: (found) => foldRows(found, (row) => row.url).sort((a, b) => b.rows.length - a.rows.length),
    columns: [
      { ...subject, draw: subjectCell },
      field("Detail", "detail"),
      kind.of_links && { name: "Links", kind: "number", value: (row) => row.rows.length },
      hasSources && { ...source, draw: (row) => sourcesCell(row, noSource) },
    ].filter(Boolean),
  });
}

// One row for each key, with the rows that it stands for.
function foldRows(rows, keyOf) {
  return [...groupBy(rows, keyOf).values()].map((group) => {
    const details = new Set(group.map((row) => row.detail));
    return { ...group[0], detail: [...details].join("; "), rows: group };
  });
}

// A text that belongs to no link, such as a title, goes under the URL.
const subjectCell = ({ url, from, text }) => [linkToUrl(url), !from && text && clamped(text, "small", "quiet")];

function sourcesCell({ rows }, noSource = "") {
  const sources = rows.filter((row) => row.from || noSource);
  if (!sources.length) return [];
  const list = html("ul", { class: "sources" });
  const draw = ({ from, text }) =>
    html("li", {}, from ? linkToUrl(from) : html("em", {}, noSource), text && clamped(quoted(text), "span", "quiet"));
  return [list, inSteps(list, sources, draw, sources.length > 3 ? 2 : 3)];
}
