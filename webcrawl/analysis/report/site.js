// The run's data as linked objects, and the names that people see for its URLs.

const report = JSON.parse(byId("data").textContent);

const startUrls = new Set(report.startUrls);
const nodes = report.urls.map(
  ([url, title, outcome, status, detail, depth, parent, isPage, isBroken, rank, inlinks, outlinks, assets, targets, labels, facts], index) => ({
    index, url, title, outcome, status, detail, depth, parent, isPage, isBroken, rank, inlinks, outlinks, assets,
    targets, labels, facts, // empty if the run is too large for them
    isStart: startUrls.has(url),
    children: [], findings: [], changes: [],
    size: 1, // pages in its branch
    failures: [], // the kind and URL of each problem on it that fails the audit
  }),
);
const nodeAt = new Map(nodes.map((node) => [node.url, node]));
// With render=yes a route such as #/about is part of a page's URL, and a second # names a place in that page.
const nodeFor = (url) => nodeAt.get(url.split("#", 2).join("#")) ?? nodeAt.get(url.split("#")[0]);
const pages = nodes.filter((node) => node.isPage);
const okPages = pages.filter((page) => page.outcome === "ok"); // what the crawl's summary calls pages
const kinds = new Map(report.checks.map(({ kind }) => [kind.name, kind]));
const isAsset = (label) => report.labels[label][1] === "asset";

const sites = report.web.sites.map((row, index) => {
  const { site: name, ...facts } = Object.fromEntries(report.web.columns.map((column, at) => [column, row[at]]));
  return { index, name, ...facts, linksIn: [], linksOut: [], members: [], roots: [] };
});
const siteNamed = new Map(sites.map((site) => [site.name, site]));
for (const [from, to, weight] of report.web.links) {
  sites[from].linksOut.push({ other: sites[to], weight });
  sites[to].linksIn.push({ other: sites[from], weight });
}

// `parent` is the step before a page on its click path, and `above` its parent in the tree.
for (const node of nodes) {
  node.parent = node.above = node.parent === null ? null : nodes[node.parent];
  node.site = sites[report.web.siteOf[node.index]];
  node.isInTree = node.isPage && (!report.web.hasNetwork || (node.outcome !== "redirect" && Boolean(node.site)));
  if (node.isInTree) node.site?.members.push(node);
}
for (const [place, end] of report.web.ends) nodes[place].end = nodes[end];
if (report.web.hasNetwork) sites.forEach(growOwnTree);
const roots = pages.filter((page) => page.isInTree && !page.above);
for (const page of pages) if (page.isInTree) page.above?.children.push(page);

// In a web each site has a tree of its own. It grows from the site's shortest address, wherever the crawl came in.
function growOwnTree(site) {
  const reached = new Set();
  for (const root of site.members.toSorted((a, b) => a.url.length - b.url.length)) {
    if (reached.has(root)) continue;
    root.above = null;
    reached.add(root);
    site.roots.push(root);
    const branch = [root];
    for (const page of branch) {
      for (const target of page.targets.map((index) => nodes[index].end ?? nodes[index])) {
        if (target.site !== site || !target.isInTree || reached.has(target)) continue;
        target.above = page;
        reached.add(target);
        branch.push(target);
      }
    }
  }
}

// A finding is a problem or a change at one URL. It has a row for each page that it was found on.
function unpackFinding([name, url, detail, sources, words]) {
  const finding = { name, url, detail, words, target: nodeFor(url) };
  finding.rows = sources.map(([place, text]) => ({ finding, name, url, detail, text, from: nodes[place]?.url ?? place }));
  return finding;
}

const problems = report.problems.map(unpackFinding);
for (const finding of problems) {
  const kind = kinds.get(finding.name);
  const sources = finding.rows.map((row) => (kind.of_links && row.from ? nodeAt.get(row.from) : finding.target));
  for (const node of new Set([finding.target, ...sources])) node?.findings.push(finding);
  // One bad link in the footer would flag every box of the tree, and hide all the others.
  const isSiteWide = sources.length > Math.max(pages.length / 2, 10);
  if (kind.weight !== "failure") continue;
  const pagesToMend = isSiteWide ? [null] : sources.map((node) => (node?.isPage ? node : node?.parent));
  for (const page of pagesToMend) (page ?? roots.find(({ depth }) => depth === 0))?.failures.push(`${finding.name} ${finding.url}`);
}
const changes = report.changes?.rows.map(unpackFinding) ?? [];
for (const change of changes) {
  const isOfLinks = !/^(page|site)_/.test(change.name);
  for (const node of isOfLinks ? change.rows.map((row) => nodeAt.get(row.from)) : [change.target]) node?.changes.push(change);
}

// Counts as the totals do: a bad URL once, however many of the pages in these branches link to it.
function failuresBelow(tops) {
  const found = new Set();
  const branch = [...tops];
  for (const page of branch) {
    for (const failure of page.failures) found.add(failure);
    for (const child of page.children) branch.push(child);
  }
  return found.size;
}
{
  // No recursion: a paginated list can be deeper than the call stack.
  const downwards = [...roots];
  for (const page of downwards) for (const child of page.children) downwards.push(child);
  for (const page of downwards.reverse()) {
    if (page.above) page.above.size += page.size;
  }
}

// With one site, its URLs are shown as paths. With several, a path would not say whose it is, so the host stays.
const originOf = (url) => url.match(/^[^/]*\/\/[^/]*/)?.[0];
const hostOf = (origin) => origin.replace(/^.*\/\//, "");
const origins = new Set(report.startPages.map(originOf));
const home = origins.size === 1 && !report.web.hasNetwork ? [...origins][0] : null;
const withHost = groupBy(origins, hostOf);

function shortUrl(url) {
  const origin = originOf(url);
  if (!origin) return url;
  if (origin === home) return readable(url.slice(origin.length) || "/");
  const needsScheme = origins.has(origin) ? withHost.get(hostOf(origin)).length > 1 : !report.web.hasNetwork;
  return readable(needsScheme ? url : hostOf(origin) + url.slice(origin.length));
}

const shortUrls = (text) => text.replace(/(?<!\S)https?:\/\/\S+/g, shortUrl);

// The site's name, where most titles end in it, would crowd out what tells them apart.
const titleEnding = (() => {
  const endings = groupBy(pages, (page) => page.title.match(/ (?:[-–—|·] [^–—|·]+|\([^()]+\))$/)?.[0]);
  return [...endings].find(([ending, group]) => ending && group.length > pages.length / 2)?.[0];
})();
const withTitle = groupBy(pages, (page) => page.title);
// A post keeps its title, though each of its ?replytocom= twins has it too.
const plainWithTitle = groupBy(pages.filter((page) => !page.url.includes("?")), (page) => page.title);

function nameOf(node) {
  const { title } = node;
  const namesakes = (node.url.includes("?") ? withTitle : plainWithTitle).get(title);
  const isTelling = title && (namesakes?.length ?? 1) <= 2;
  if (!isTelling || (!home && node.depth === 0)) return shortUrl(node.url);
  return withItsHost(node, titleEnding && title.endsWith(titleEnding) ? title.slice(0, -titleEnding.length) : title);
}

// A title does not say that its page is on another host than the site, or than the page above it.
function withItsHost(node, title) {
  const origin = originOf(node.url);
  return origin === (home ?? originOf(node.above?.url ?? "")) ? title : `${hostOf(origin)}: ${title}`;
}

const depthClass = (depth) => (depth === null ? "" : `depth-${depth && ((depth - 1) % 4) + 1}`);
const outcomeClass = (outcome) => ({ ok: "good", redirect: "warn", http_error: "bad", network_error: "bad" })[outcome] ?? "plain";
const TONES = { failure: "bad", warning: "warn", note: "quiet" };
