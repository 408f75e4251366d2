// The tables of changes and of all URLs.

function drawChanges() {
  if (!report.changes) return fill(byId("changes"), {}, [html("p", { class: "quiet" }, "There is no earlier run to compare with.")]);
  const change = { ...field("Change", "name", "word"), format: inWords };
  const [url, detail, source] = [field("URL", "url", "url"), field("Detail", "detail"), field("On page", "from", "url")];
  const rows = changes.flatMap((finding) => finding.rows);
  const table = () =>
    new Table({
      name: "changes",
      heading: "What changed",
      step: 10,
      rows,
      fields: [change, url, detail, source, field("Text", "text")],
      gather: (found) => foldRows(found, (row) => row.finding),
      columns: [change, { ...url, draw: subjectCell }, { ...detail, draw: changeCell }, { ...source, draw: sourcesCell }],
    });
  fill(byId("changes"), {}, [
    html("p", { id: "verdict" }, `Since run ${report.changes.against}: ${report.changes.totals}.`),
    limitsNote("comparison", report.changes.limits),
    rows.length > 0 && table().element,
  ]);
}

const changeCell = ({ detail, finding }) => [detail && clamped(shortUrls(detail)), ...changedWords(finding.words)];

function drawUrls() {
  const fields = [
    field("URL", "url", "url"),
    { ...field("Title", "title"), format: String },
    { ...field("Outcome", "outcome", "word"), format: inWords },
    field("Status", "status", "number"),
    field("Depth", "depth", "number"),
    field("Links in", "inlinks", "number"),
    field("Links out", "outlinks", "number"),
    { ...field("Rank", "rank", "number"), format: (rank) => rank.toFixed(2) },
  ];
  const rows = [...nodes].sort((a, b) => (b.rank ?? -1) - (a.rank ?? -1));
  const note = html("p", { class: "remedy" }, "Rank is PageRank without the links that most pages carry. The average page has 1.");
  byId("urls").append(new Table({ name: "urls", heading: "All URLs", note, noun: "URL", fields, rows }).element);
}
