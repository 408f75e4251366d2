// The run's data as linked objects, and the names that people see for its URLs.

const report = JSON.parse(byId("data").textContent);

const nodes = report.urls.map(
  ([url, title, outcome, status, detail, depth, parent, isPage, rank, targets, labels], index) => ({
    index, url, title, outcome, status, detail, depth, parent, isPage, rank, targets, labels,
    children: [], problems: [], inlinks: 0,
    size: 1, // pages in its branch
    failures: 0, // bad links on them
  }),
);
const nodeAt = new Map(nodes.map((node) => [node.url, node]));
const pages = nodes.filter((node) => node.isPage);
const okPages = pages.filter((page) => page.outcome === "ok"); // what the crawl's summary calls pages
const roots = pages.filter((page) => page.parent === null);
const isFailure = (problem) => report.failures.includes(problem.problem);
const isAsset = (label) => report.labels[label][1] === "asset";
const isBroken = (node) => node.outcome === "http_error" || node.outcome === "network_error";

for (const node of nodes) {
  node.parent = node.parent === null ? null : nodes[node.parent];
  if (node.isPage) node.parent?.children.push(node);
  for (const target of node.targets) nodes[target].inlinks++;
}
const problems = report.faults.flatMap(([name, url, detail, places]) => {
  const target = nodeAt.get(url.split("#")[0]);
  // One bad link in the footer would flag every box of the tree, and hide all the others.
  const isSiteWide = places.length > Math.max(pages.length / 2, 10);
  return places.map(([place, text]) => {
    const source = typeof place === "number" ? nodes[place] : null;
    const problem = { problem: name, url, from: source?.url ?? place, text, detail };
    for (const node of new Set([source, target])) node?.problems.push(problem);
    if (source && isFailure(problem) && !(isSiteWide && source.parent)) source.failures++;
    return problem;
  });
});
{
  // No recursion: a paginated list can be deeper than the call stack.
  const downwards = [...roots];
  for (const page of downwards) for (const child of page.children) downwards.push(child);
  for (const page of downwards.reverse()) {
    if (page.parent) {
      page.parent.size += page.size;
      page.parent.failures += page.failures;
    }
  }
}

const home = new URL(roots.find((page) => page.outcome === "ok")?.url ?? report.startUrls[0]).origin;
const shortUrl = (url) => (url.startsWith(`${home}/`) ? url.slice(home.length) : url);

// The site's name, where most titles end in it, would crowd out what tells them apart.
const titleEnding = (() => {
  const endings = groupBy(pages, (page) => page.title.match(/ (?:[-–—|·] [^–—|·]+|\([^()]+\))$/)?.[0]);
  return [...endings].find(([ending, group]) => ending && group.length > pages.length / 2)?.[0];
})();
const withTitle = groupBy(pages, (page) => page.title);

function nameOf(node) {
  const { title } = node;
  const isTelling = title && (withTitle.get(title)?.length ?? 1) <= 2;
  if (!isTelling) return shortUrl(node.url);
  return titleEnding && title.endsWith(titleEnding) ? title.slice(0, -titleEnding.length) : title;
}

const depthClass = (depth) => (depth === null ? "" : `depth-${depth && ((depth - 1) % 4) + 1}`);
const outcomeClass = (node) => (isBroken(node) ? "bad" : { ok: "good", redirect: "warn" }[node.outcome] ?? "plain");
const inWords = (name) => name.replace("_", " ");
