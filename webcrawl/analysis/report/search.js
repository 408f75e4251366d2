// The search box beside the tree. Its results take the panel's place while they are open.

// A manual's java.util.HashMap or std::vec is a path in its URL.
const dotted = (text) => text.replace(/\/|::/g, ".");

class Search {
  constructor() {
    this.input = byId("search");
    this.results = byId("results");
    this.input.addEventListener("input", () => address.set({ show: "", search: this.input.value }, "search"));
    this.input.addEventListener("click", () => this.open());
    for (const part of [this.input, this.results]) part.addEventListener("keydown", (event) => this.press(event));
    this.results.addEventListener("click", ({ target }) => target.closest(".go") && this.close(), { capture: true });
    // Choosing a page takes the words out of the address, but leaves them in the box for another look.
    address.watch(["search", "page"], (typed) => {
      this.close();
      if (!typed) return;
      this.input.value = typed;
      this.open();
    });
  }

  open() {
    const words = wordsOf(this.input.value);
    if (!words.length) return;
    const found = this.find(words);
    const list = html("ul");
    const more = inSteps(list, found, (node) => entry(node, shortUrl(node.url)), 30);
    this.results.replaceChildren(html("p", { class: "quiet", role: "status" }, `${counted(found.length, "URL")} found`), list, more);
    this.results.hidden = false;
    byId("details").hidden = true;
  }

  close() {
    this.results.hidden = true;
    byId("details").hidden = false;
  }

  find(words) {
    const query = words.join(" ");
    const closeness = (node) => {
      const name = folded(nameOf(node));
      const isExact = name === query || folded(shortUrl(node.url)) === query;
      const isItsName = dotted(node.searched).replace(/\.html?$|\.$/, "").endsWith(`.${dotted(query)}`);
      return 8 * isExact + 2 * isItsName + 4 * node.isPage + name.startsWith(query) + name.includes(query);
    };
    return nodes
      .filter((node) => {
        node.searched ??= folded(`${node.title} ${shortUrl(node.url)}`);
        node.dotted ??= dotted(node.searched);
        return words.every((word) => hasWord(node.searched, word) || node.dotted.includes(dotted(word)));
      })
      .map((node) => ({ node, closeness: closeness(node) }))
      .sort((a, b) => b.closeness - a.closeness || a.node.url.length - b.node.url.length)
      .map(({ node }) => node);
  }

  press(event) {
    const inBox = event.target === this.input;
    if (event.isComposing) return;
    if (inBox && this.results.hidden && ["ArrowDown", "Enter"].includes(event.key)) this.open();
    if (this.results.hidden) return;
    const stops = [this.input, ...this.results.querySelectorAll(".go, button:not([hidden])")];
    const at = stops.indexOf(event.target);
    const action = {
      ArrowDown: () => stops[at + 1]?.focus(),
      ArrowUp: () => stops[at - 1]?.focus(),
      Enter: inBox && (() => stops[1]?.click()),
      Escape: () => {
        this.input.focus();
        this.close();
      },
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
