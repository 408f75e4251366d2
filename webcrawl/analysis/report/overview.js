// The heading, the alerts, the totals and the three charts.

const MOST_BARS = 7;

function drawOverview() {
  const hosts = [...withHost.keys()];
  const named = hosts.slice(0, 3).join(", ") + (hosts.length > 3 ? ` and ${counted(hosts.length - 3, "other site")}` : "");
  const starts = report.startUrls.length > 1 ? named : readable(report.startUrls[0]);
  const from = hosts.length > 3 ? counted(hosts.length, "start host") : starts;
  byId("site").textContent = report.web.hasNetwork ? `${counted(report.web.total, "site")}, from ${from}` : starts;
  document.title = `Crawl of ${byId("site").textContent}`;
  fill(byId("alerts"), {}, report.alerts.map((alert) => html("p", {}, readable(alert))));
  fill(byId("run"), {}, [
    `Run ${report.run} · ${report.started} · `,
    html("span", { class: report.state === "finished" ? null : "bad" }, report.state),
    report.reason && report.reason !== report.state && `: ${report.reason}`,
  ]);
  const deepest = okPages.reduce((depth, page) => Math.max(depth, page.depth ?? 0), 0);
  drawTotals(deepest);
  drawDepths(deepest);
  drawOutcomes();
  drawBranching();
}

function drawTotals(deepest) {
  const found = (weight) => report.checks.reduce((sum, { kind, count }) => sum + (kind.weight === weight ? count : 0), 0);
  const [failures, warnings] = [found("failure"), found("warning")];
  const totals = [
    ["Pages", okPages.length],
    ["Links", nodes.reduce((sum, node) => sum + node.outlinks, 0)],
    ["Clicks deep", deepest],
    ["Failures", failures, failures ? "bad" : "good"],
    ["Warnings", warnings, warnings ? "warn" : "good"],
    ["URLs not checked", report.limits.leftOut.reduce((sum, [count]) => sum + count, 0)],
  ];
  const draw = ([name, value, tone = null]) =>
    html("div", {}, html("dt", {}, name), html("dd", { class: tone }, formatNumber(value)));
  fill(byId("totals"), {}, totals.map(draw));
}

function drawDepths(deepest) {
  const width = Math.ceil((deepest + 1) / MOST_BARS);
  const groups = groupBy(okPages, ({ depth }) => (depth === null ? Infinity : depth - (depth % width)));
  const bars = [...groups].sort(([a], [b]) => a - b).map(([first, group]) => {
    if (first === Infinity) return ["no path", group.length, "plain"];
    const last = Math.min(first + width - 1, deepest);
    return [last > first ? `${first}–${last}` : `${first}`, group.length, depthClass(width > 1 ? 1 : first)];
  });
  drawChart("depths", "Pages per depth", "clicks from the start", bars);
}

function drawOutcomes() {
  const groups = [...groupBy(nodes, (node) => node.outcome)].sort((a, b) => b[1].length - a[1].length);
  const bars = groups.map(([outcome, group]) => [inWords(outcome), group.length, outcomeClass(outcome)]);
  drawChart("outcomes", "Outcomes", `of ${counted(nodes.length, "URL")} met`, bars);
}

function drawBranching() {
  const counts = okPages.map((page) => page.outlinks - page.assets);
  counts.sort((a, b) => a - b);
  const bands = [[0, 0, "0"], [1, 9, "1–9"], [10, 29, "10–29"], [30, 99, "30–99"], [100, Infinity, "100+"]];
  const bars = bands.map(([low, high, name]) => [name, counts.filter((n) => n >= low && n <= high).length, "depth-1"]);
  drawChart("branching", "Branching", `pages by links out, median ${counts[counts.length >> 1] ?? 0}`, bars);
}

function drawChart(id, caption, note, bars) {
  const longest = Math.max(...bars.map(([, value]) => value));
  const cells = bars.flatMap(([name, value, tone]) => {
    const bar = html("i", { class: tone });
    bar.style.width = `${(100 * value) / longest}%`;
    return [html("span", {}, name), html("span", {}, value > 0 && bar), html("span", { class: "number" }, formatNumber(value))];
  });
  fill(byId(id), {}, [
    html("figcaption", {}, `${caption} `, html("span", { class: "quiet" }, note)),
    html("div", { class: "chart" }, cells),
  ]);
}
