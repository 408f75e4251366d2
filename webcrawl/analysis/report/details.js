// The panel beside the tree: all that is known of one URL.

function entry(node, note = "") {
  const name = nameOf(node);
  return html("li", {}, linkToNode(node, name, node.isBroken ? "bad" : ""), note && note !== name && clamped(note, "small", "quiet"));
}

class Details {
  constructor() {
    this.panel = byId("details");
    this.back = byId("back");
    this.back.addEventListener("click", () => this.leave());
    this.panel.parentElement.addEventListener("keydown", (event) => {
      if (event.key === "Escape" && !event.defaultPrevented && event.target !== byId("search")) this.leave();
    });
    // Back returns the view to the table, so the keyboard must go there too.
    window.addEventListener("popstate", () => {
      if (!this.opener || address.get("page") !== this.pageBefore) return;
      this.opener.focus({ preventScroll: true });
      this.remember(null);
    });
  }

  // The link that was pressed is gone or far away, so the keyboard goes on from here. `opener` is that link, if in a table.
  enter(opener, pageBefore) {
    if (opener) {
      this.remember(opener);
      this.pageBefore = pageBefore;
    }
    this.panel.querySelector("h3").focus();
  }

  remember(opener) {
    this.opener = opener;
    this.table = opener?.closest(".table");
    this.back.hidden = !opener;
    if (opener) this.back.textContent = `Back to ${this.table.querySelector("h3").textContent} (Esc)`;
  }

  leave() {
    if (!this.opener) return tree.current?.element.focus();
    const place = this.opener.isConnected ? this.opener : this.table.querySelector("h3"); // a filter redraws the rows
    address.set({ show: this.table.dataset.name });
    this.remember(null);
    place.scrollIntoView({ block: "center" });
    place.focus();
  }

  show(node) {
    const linksIn = nodes.flatMap((source) => {
      const at = source.targets.indexOf(node.index);
      return at < 0 ? [] : [[source, source.labels[at]]];
    });
    const linksOut = node.targets.map((target, at) => [nodes[target], node.labels[at]]);
    linksOut.sort(([, a], [, b]) => isAsset(a) - isAsset(b)); // or the <head> would fill the list
    const href = /^https?:/.test(node.url) ? node.url : null;
    const hadFocus = this.panel.contains(document.activeElement);
    this.panel.replaceChildren(
      html("h3", { tabindex: -1 }, clamped(node.title ? withItsHost(node, node.title) : shortUrl(node.url))),
      html("a", { href, target: "_blank", rel: "noreferrer" }, clamped(readable(node.url))),
      this.chips(node),
      this.facts(node),
      ...this.section("own-problems", "Problems", "ul", node.findings, (finding) => this.problem(finding, node)),
      ...this.section("own-changes", "Changes", "ul", node.changes, (change) => this.change(change, node)),
      ...this.section("path", "Click path", "ol", this.clicks(node), (step) => this.click(step)),
      ...this.section("links-in", "Links in", "ul", linksIn, (link) => this.link(...link)),
      ...this.section("links-out", "Links out", "ul", linksOut, (link) => this.link(...link)),
    );
    this.panel.scrollTop = 0;
    if (hadFocus) this.panel.querySelector("h3").focus({ preventScroll: true });
  }

  chips(node) {
    return html(
      "p",
      { class: "chips" },
      html("span", { class: node.isBroken ? "bad" : outcomeClass(node.outcome) }, `${node.status ?? ""} ${inWords(node.outcome)}`.trim()),
      node.detail && clamped(node.detail),
      node.isStart && html("span", {}, "start URL"),
      html("span", {}, node.depth === null ? "no click path" : `depth ${node.depth}`),
      node.children.length > 0 && html("span", {}, `${counted(node.size - 1, "URL")} below`),
    );
  }

  facts(node) {
    const draw = ([label, value]) => [html("dt", {}, label), html("dd", {}, nodeAt.has(value) ? linkToUrl(value) : clamped(value))];
    return html("dl", { id: "facts" }, node.facts.flatMap((at) => draw(report.facts[at])));
  }

  section(id, heading, tag, rows, draw) {
    if (!rows.length) return [];
    const isPath = tag === "ol";
    const list = html(tag, { start: isPath ? 0 : null }); // so that a step's number is its depth
    const count = isPath ? "" : ` (${formatNumber(rows.length)})`;
    return [html("div", { id }, html("h4", {}, heading + count), list, inSteps(list, rows, draw, isPath || id === "own-problems" ? 20 : 5))];
  }

  // A redirect is no click: it becomes a note on the page that it leads to.
  clicks(node) {
    if (node.depth === null) return [];
    const steps = [{ page: node, redirects: [] }];
    for (let page = node.parent; page; page = page.parent) {
      if (page.outcome === "redirect") steps.at(-1).redirects.unshift(shortUrl(page.url));
      else steps.push({ page, redirects: [] });
    }
    return steps.reverse();
  }

  click({ page, redirects }) {
    return entry(page, redirects.length ? `redirected from ${redirects.join(" → ")}` : "");
  }

  link(node, label) {
    const [text, kind] = report.labels[label];
    const notes = [kind !== "link" && kind, text !== nameOf(node) && quoted(text)];
    return entry(node, notes.filter(Boolean).join(" "));
  }

  // Names the problem's other end: the target of this page's link, or the pages that link here.
  problem({ name, url, detail, target, rows }, node) {
    const kind = kinds.get(name);
    const sources = rows.filter((row) => row.from);
    let other = shortUrl(url);
    if (target === node && url === node.url) {
      const where = sources.length > 1 ? counted(sources.length, "page") : sources.length && shortUrl(sources[0].from);
      other = kind.of_links && where ? `on ${where}` : "";
    }
    const itsRow = { show: name, only: url };
    const texts = new Set(rows.filter((row) => kind.of_links && row.from === node.url).map((row) => quoted(row.text)));
    return html(
      "li",
      {},
      html("span", { class: "clamp" }, address.link(itsRow, { class: `kind ${TONES[kind.weight]}` }, inWords(name)), ` ${other}`),
      clamped([...texts, shortUrls(detail)].filter(Boolean).join(" "), "small", "quiet"),
    );
  }

  change({ name, url, detail, words, rows }, node) {
    const other = name === "page_moved" ? `from ${shortUrl(rows[0].from)}` : url === node.url ? "" : shortUrl(url);
    return html(
      "li",
      {},
      html("span", { class: "clamp" }, html("span", { class: "kind" }, inWords(name)), ` ${other}`),
      clamped(shortUrls(detail), "small", "quiet"),
      changedWords(words),
    );
  }
}
