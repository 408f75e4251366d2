// The panel beside the tree: the search, and all that is known of one URL.

class Details {
  constructor(onChoose) {
    this.onChoose = onChoose;
    const search = byId("search");
    search.addEventListener("input", () => this.search(search.value));
    search.addEventListener("keydown", ({ key }) => {
      if (key === "Enter" && !byId("results").hidden) byId("results").querySelector(".go")?.click();
    });
  }

  search(typed) {
    const query = typed.trim().toLowerCase();
    byId("results").hidden = !query;
    byId("details").hidden = Boolean(query);
    if (!query) return;
    const words = query.split(/\s+/);
    const closeness = (node) => {
      const name = nameOf(node).toLowerCase();
      const isExact = [name, node.url.toLowerCase(), shortUrl(node.url).toLowerCase()].includes(query);
      return 8 * isExact + 4 * node.isPage + name.startsWith(query) + name.includes(query);
    };
    const found = nodes
      .filter((node) => {
        node.searched ??= `${node.title} ${node.url}`.toLowerCase();
        return words.every((word) => node.searched.includes(word));
      })
      .map((node) => ({ node, closeness: closeness(node) }))
      .sort((a, b) => b.closeness - a.closeness || a.node.url.length - b.node.url.length);
    byId("results").replaceChildren(
      html("p", { class: "quiet", role: "status" }, `${counted(found.length, "URL")} found`),
      ...this.list("ul", found, ({ node }) => this.entry(node, shortUrl(node.url)), 30),
    );
  }

  show(node) {
    const path = [];
    for (let step = node; step; step = step.parent) path.push(step);
    const linksIn = nodes.flatMap((source) => {
      const at = source.targets.indexOf(node.index);
      return at < 0 ? [] : [[source, source.labels[at]]];
    });
    const linksOut = node.targets.map((target, at) => [nodes[target], node.labels[at]]);
    linksOut.sort(([, a], [, b]) => isAsset(a) - isAsset(b)); // or the <head> would fill the list
    const steps = node.depth === null ? [] : path.reverse();
    const panel = byId("details");
    panel.replaceChildren(
      html("h3", { tabindex: -1 }, node.title || shortUrl(node.url)),
      html("a", { href: /^https?:/.test(node.url) ? node.url : null, target: "_blank", rel: "noreferrer" }, node.url),
      this.chips(node),
      ...this.section("path", "Click path", "ol", steps, (step) => this.entry(step)),
      ...this.section("own-problems", "Problems", "ul", node.problems, (problem) => this.problem(problem, node)),
      ...this.section("links-in", "Links in", "ul", linksIn, (link) => this.link(...link)),
      ...this.section("links-out", "Links out", "ul", linksOut, (link) => this.link(...link)),
    );
    byId("results").hidden = true;
    panel.hidden = false;
    panel.scrollTop = 0;
  }

  chips(node) {
    return html(
      "p",
      { class: "chips" },
      html("span", { class: outcomeClass(node) }, `${node.status ?? ""} ${inWords(node.outcome)}`.trim()),
      node.detail && html("span", {}, node.detail),
      html("span", {}, node.depth === null ? "no click path" : `depth ${node.depth}`),
      node.children.length > 0 && html("span", {}, `${counted(node.size - 1, "URL")} below`),
    );
  }

  section(id, heading, tag, rows, draw) {
    if (!rows.length) return [];
    const count = tag === "ol" ? "" : ` (${formatNumber(rows.length)})`;
    return [html("div", { id }, html("h4", {}, heading + count), this.list(tag, rows, draw, tag === "ol" ? 20 : 5))];
  }

  list(tag, rows, draw, step) {
    const list = html(tag);
    return [list, inSteps(list, rows, draw, step)];
  }

  entry(node, note = "") {
    const name = nameOf(node);
    return html(
      "li",
      {},
      html("button", { class: `go ${isBroken(node) ? "bad" : ""}`, title: node.url, click: () => this.onChoose(node) }, name),
      note && note !== name && html("small", { class: "quiet" }, note),
    );
  }

  link(node, label) {
    const [text, kind] = report.labels[label];
    const notes = [kind !== "link" && kind, text && text !== nameOf(node) && `“${text}”`];
    return this.entry(node, notes.filter(Boolean).join(" "));
  }

  problem(problem, node) {
    const where = problem.from && problem.from !== node.url && problem.problem !== "duplicate";
    return html(
      "li",
      {},
      html("strong", { class: isFailure(problem) ? "bad" : "warn" }, inWords(problem.problem)),
      html("span", { class: "quiet" }, where ? ` on ${shortUrl(problem.from)}` : ` ${shortUrl(problem.url)}`),
      html("small", { class: "quiet" }, problem.detail.replaceAll(`${home}/`, "/")),
    );
  }
}
