// The network of a web, with a panel for one site. And the tables of sites, of a web or of those that one site links to.

const linkToSite = (site) => address.link({ show: "network", site: site.name }, {}, site.name);
const answeredField = { ...field("Answered", "answered", "word"), format: (answered) => (answered ? "yes" : "no") };

// Each link from these pages that ends on another site.
function* linksAway(sources) {
  for (const page of sources) {
    for (const [at, index] of page.targets.entries()) {
      const [target, [text, kind]] = [nodes[index], report.labels[page.labels[at]]];
      if (target.site && target.site !== page.site && !["asset", "alternate"].includes(kind)) yield { page, target, text };
    }
  }
}

class Network {
  constructor() {
    const { drawing } = report.web;
    byId("network").hidden = false;
    byId("network-notes").textContent = drawing.notes.join(" ");
    this.panel = byId("site-details");
    this.input = byId("site-search");
    const choose = (key, gesture) => address.set({ show: "network", site: sites[key]?.name }, gesture);
    this.plot = new Plot(byId("network-plot"), drawing, (key) => sites[key].name, choose);
    byId("network-in").addEventListener("click", () => this.plot.zoom(1.25));
    byId("network-out").addEventListener("click", () => this.plot.zoom(0.8));
    byId("network-fit").addEventListener("click", () => this.plot.fit());
    this.input.addEventListener("input", () => address.set({ show: "network", site: "", find: this.input.value }, "find"));
    this.input.addEventListener("keydown", ({ key }) => key === "Enter" && this.panel.querySelector("li a")?.click());
    address.watch(["site", "find"], (name, typed) => this.show(siteNamed.get(name), typed));
  }

  show(site, typed) {
    if (this.input.value !== typed) this.input.value = typed;
    const keysOf = (links = []) => links.map(({ other }) => other.index);
    this.plot.choose(site?.index, keysOf(site?.linksIn), keysOf(site?.linksOut));
    this.panel.replaceChildren(...(site ? this.details(site) : this.list(folded(typed.trim()))));
    this.panel.scrollTop = 0;
  }

  list(typed) {
    const name = typed.replace(/^https?:\/\//, "").replace(/^www\.|\/.*/g, "");
    const found = sites.filter((site) => site.name.includes(name));
    found.sort((a, b) => (b.name === name) - (a.name === name));
    const list = html("ul");
    const heading = html("h4", { role: "status" }, typed ? `${counted(found.length, "site")} found` : "Highest ranked");
    return [heading, list, inSteps(list, found, (site) => html("li", {}, linkToSite(site)), 20)];
  }

  details(site) {
    const chips = [
      site.answered === false ? "did not answer" : site.pages ? counted(site.pages, "page") : "no page was read",
      `rank ${formatNumber(site.index + 1)} of ${formatNumber(report.web.total)}`,
      site.hops !== null && `${counted(site.hops, "hop")} from the start`,
      site.community && `community ${site.community}`,
    ];
    return [
      html("h3", { tabindex: -1 }, site.name),
      html("p", { class: "chips" }, chips.filter(Boolean).map((text) => html("span", {}, text))),
      html("p", { class: "chips" }, site.roots.length > 0 && linkToNode(site.roots[0], "Show its tree")),
      ...this.neighbours("Linked from", "dashed", site.linksIn, (other) => [other, site]),
      ...this.neighbours("Links to", "solid", site.linksOut, (other) => [site, other]),
    ];
  }

  // Each other site unfolds into the links between the two.
  neighbours(heading, line, links, endsWith) {
    const draw = ({ other, weight }) => {
      const summary = html("summary", {}, linkToSite(other), html("small", { class: "quiet" }, ` ${counted(weight, "page")}`));
      const toggle = ({ target }) => target.children.length === 1 && target.append(...this.pageLinks(...endsWith(other)));
      return html("li", {}, html("details", { toggle }, summary));
    };
    const list = html("ul");
    return [html("h4", {}, `${heading} ${counted(links.length, "site")} (${line})`), list, inSteps(list, links, draw, 10)];
  }

  pageLinks(from, to) {
    const all = [...linksAway(from.members)].filter(({ target }) => target.site === to);
    const links = [...new Map(all.map((link) => [`${link.page.index} ${(link.target.end ?? link.target).index}`, link])).values()];
    if (!links.length) return [html("p", { class: "quiet" }, "The run is too large to list them here: see export links.")];
    const draw = ({ page, target }) => html("li", {}, linkToUrl(page.url), html("span", { class: "pair" }, "→", linkToUrl((target.end ?? target).url)));
    const list = html("ul");
    return [list, inSteps(list, links, draw, 5)];
  }
}

function drawSites() {
  const table = report.web.hasNetwork ? tableOfSites() : tableOfLinkedSites();
  byId("sites").hidden = !table.total;
  byId("sites").append(table.element);
  if (!report.web.hasNetwork) byId("urls").before(byId("sites"));
}

function tableOfSites() {
  const score = (name, key) => ({ ...field(name, key, "number"), format: (value) => value.toFixed(4) });
  const fields = [
    { ...field("Site", "name", "url"), format: String, draw: linkToSite },
    ...Object.entries({ Pages: "pages", Hops: "hops", "Sites in": "sites_in", "Sites out": "sites_out", Community: "community" }).map(
      ([name, key]) => field(name, key, "number"),
    ),
    score("PageRank", "pagerank"),
    score("Hub", "hub"),
    score("Authority", "authority"),
    answeredField,
  ];
  const note = sites.length < report.web.total && html("p", { class: "remedy" }, "These are the highest ranked. export sites has all.");
  return new Table({ name: "sites", heading: "Sites", note, noun: "site", step: 10, fields, rows: sites });
}

function tableOfLinkedSites() {
  const links = groupBy(linksAway(okPages), ({ target }) => target.site);
  const rows = sites
    .filter((site) => !site.pages && site.linksIn.length)
    .map((site) => {
      const sources = new Map((links.get(site) ?? []).map(({ page, text }) => [page, { from: page.url, text }]));
      return { ...site, weight: site.linksIn.reduce((sum, { weight }) => sum + weight, 0), sources: [...sources.values()] };
    })
    .sort((a, b) => b.weight - a.weight);
  const fields = [field("Site", "name"), field("Pages that link", "weight", "number"), answeredField];
  const sources = { name: "Linked from", kind: "url", value: (row) => row.sources[0]?.from, draw: (row) => sourcesCell({ rows: row.sources }) };
  return new Table({ name: "sites", heading: "Linked sites", noun: "site", step: 10, fields, columns: [...fields, sources], rows });
}
