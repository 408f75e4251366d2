// Keeps what the reader chose in the URL's fragment, so that it can be sent, reloaded and left with Back.
// Its keys are `page`, `search`, `show` (the section or table in view, if not the panel), `only` (the one URL that
// table shows), `view` (rings), `site` and `find` (of the network), TABLE.filter and TABLE.sort.

class Address {
  values = new URLSearchParams(location.hash.slice(1));
  watchers = [];
  lastGesture = null;

  constructor() {
    // Back, Forward and an edit in the address bar all end here.
    window.addEventListener("popstate", ({ state }) => {
      this.lastGesture = null;
      this.apply(new URLSearchParams(location.hash.slice(1)));
      if (!state) this.scroll(); // the browser restores the position of an entry that has been seen
    });
  }

  get = (key) => this.values.get(key) ?? "";

  // Calls `draw` with the values of `keys`, now and whenever one of them changes.
  watch(keys, draw) {
    this.watchers.push([keys, draw]);
    draw(...keys.map(this.get));
  }

  // Steps of one `gesture`, such as the letters of a word, share an entry in the history.
  set(changes, gesture = null) {
    const values = new URLSearchParams(this.values);
    values.delete("only"); // it lasts until the reader's next step
    for (const [key, value] of Object.entries(changes)) {
      if (value) values.set(key, value);
      else values.delete(key);
    }
    if (`${values}` === `${this.values}`) return;
    const goesOn = gesture !== null && gesture === this.lastGesture;
    this.lastGesture = gesture;
    this.apply(values);
    history[goesOn ? "replaceState" : "pushState"]({}, "", fragmentOf(values));
  }

  apply(values) {
    const before = this.values;
    this.values = values;
    for (const [keys, draw] of this.watchers) {
      if (keys.some((key) => before.get(key) !== values.get(key))) draw(...keys.map(this.get));
    }
  }

  // Brings what `show` names into view, and returns it.
  scroll() {
    const name = this.get("show") || ((this.get("page") || this.get("search")) && "panel");
    const place = [byId(name), byId(`table-${name}`)].find((element) => element?.matches("section, aside, .table"));
    place?.scrollIntoView({ block: name === "panel" ? "nearest" : "start" });
    return place;
  }

  // A real link, so that it can be copied or opened in another tab. A plain click keeps the reader's other choices.
  link(changes, attributes, ...children) {
    const click = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.follow(changes, event.currentTarget);
    };
    return html("a", { href: fragmentOf(new URLSearchParams(changes)), click, ...attributes }, ...children);
  }

  follow(changes, link) {
    const [table, pageBefore] = [link.closest(".table"), this.get("page")];
    this.set({ show: "", search: "", ...changes });
    const place = this.scroll();
    if (changes.page) details.enter(table && link, pageBefore);
    else (changes.site ? byId("site-details") : place).querySelector("h2, h3").focus({ preventScroll: true });
  }
}

const fragmentOf = (values) => `#${values}`.replaceAll("%2F", "/").replaceAll("%3A", ":");
const address = new Address();

// A page of the only site is named by its path, which keeps the address short.
const keyOf = (node) => (home && node.url.startsWith(`${home}/`) ? node.url.slice(home.length) : node.url);
const nodeOf = (key) => nodeAt.get(key.startsWith("/") ? home + key : key);

const linkToNode = (node, text, tone = "") =>
  address.link({ page: keyOf(node) }, { class: `go ${tone}` }, clamped(text));

// A URL that the run did not meet, such as a sitemap or a removed page, has no panel and stays text.
function linkToUrl(url) {
  const node = nodeFor(url);
  return node ? linkToNode(node, shortUrl(url)) : clamped(shortUrl(url));
}
