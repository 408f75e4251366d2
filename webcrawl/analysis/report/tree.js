// Draws the site as a tree, and answers the mouse and the keys of the WAI-ARIA tree pattern.

class Tree {
  constructor(onSelect) {
    this.onSelect = onSelect;
    this.canvas = byId("tree");
    this.viewport = byId("viewport");
    this.ruler = document.createElement("canvas").getContext("2d");
    this.ruler.font = `12.5px ${getComputedStyle(this.canvas).fontFamily}`;
    this.canvas.addEventListener("keydown", (event) => this.press(event));
    this.viewport.addEventListener("pointermove", (event) => this.drag(event));
    this.viewport.addEventListener("pointerdown", () => (this.dragged = 0));
    this.viewport.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.roots = report.web.hasNetwork ? roots[0].site.roots : roots;
    this.reset();
  }

  reset(columns = Math.max(2, Math.round(this.viewport.clientWidth / COLUMN))) {
    this.top = topItems(this.roots);
    this.current = this.top[0];
    openLargest(this.top, columns, this.viewport.clientHeight / 0.9);
    this.scale = 1;
    this.draw();
    this.fit(0.75);
  }

  // The panel follows, or it would show a page that the tree no longer does.
  foldUp(columns) {
    this.reset(columns);
    this.onSelect(this.current.page ?? this.current.members[0]);
  }

  draw() {
    this.size = layOut(this.top);
    this.items = visibleItems(this.top);
    const chosen = new Set();
    for (let item = this.current; item; item = item.parent) chosen.add(item);
    const lines = this.items.filter((item) => item.parent).map((item) => this.line(item, chosen.has(item)));
    const hadFocus = this.canvas.contains(document.activeElement);
    this.canvas.replaceChildren(svg("g", { "aria-hidden": "true" }, lines));
    fill(this.canvas, { viewBox: `0 0 ${this.size.width} ${this.size.height}` }, this.items.map((item) => this.box(item)));
    this.resize();
    if (hadFocus) this.current.element.focus({ preventScroll: true });
  }

  line({ parent, x, y }, isChosen) {
    const [fromX, fromY, toY] = [parent.x + BOX.width, parent.y + BOX.height / 2, y + BOX.height / 2];
    const bend = (fromX + x) / 2;
    return svg("path", { class: isChosen ? "chosen" : null, d: `M${fromX} ${fromY}C${bend} ${fromY} ${bend} ${toY} ${x} ${toY}` });
  }

  box(item) {
    const { page } = item;
    const name = labelOf(item);
    const opens = hasBranches(item);
    item.failures ??= failuresBelow(item.members ?? [page]);
    const status = !page || page.outcome === "ok" ? "" : `${page.status ?? (page.isBroken ? "failed" : page.outcome)}`;
    const note = [status, opens && `${formatNumber(item.size)} ${item.open ? "−" : "+"}`].filter(Boolean).join(" · ");
    const facts = [name, page && readable(page.url), status, opens && counted(item.size, "URL"), item.failures && counted(item.failures, "failure")];
    const isPath = name.startsWith("/") || (page?.parent && name === shortUrl(page.url));
    const isRtl = !isPath && isRightToLeft(name);
    const room = BOX.width - 24 - this.ruler.measureText(note).width;
    const middle = BOX.height / 2;
    item.element = svg(
      "g",
      {
        class: `item ${depthClass(item.depth)} ${page ? (page.isBroken ? "broken" : "") : "group"}`,
        transform: `translate(${item.x} ${item.y})`,
        role: "treeitem",
        tabindex: item === this.current ? 0 : -1,
        "aria-level": item.level + 1,
        "aria-selected": item === this.current,
        "aria-expanded": opens ? Boolean(item.open) : null,
        click: () => this.dragged > 4 || this.activate(item),
      },
      svg("title", {}, [...new Set(facts)].filter(Boolean).join("\n")),
      svg("rect", { class: "box", ...BOX, rx: 4 }),
      opens && svg("rect", { class: "share", ...BOX, width: (BOX.width * item.size) / pages.length, rx: 4 }),
      page && svg("rect", { class: "depth", ...BOX, width: 4, rx: 2 }),
      svg("text", { x: 10, y: middle, class: isRtl ? "rtl" : null }, this.shorten(name, room, isPath)),
      svg("text", { class: "count", x: BOX.width - 7, y: middle }, note),
      item.failures > 0 && svg("circle", { class: "flag", cx: BOX.width - 1, cy: 2, r: 3.5 }),
    );
    return item.element;
  }

  // A path keeps its end, and a host or a title its start.
  shorten(name, width, isPath) {
    if (this.ruler.measureText(name).width <= width) return name;
    const letters = isPath ? [...name].slice(-60) : [...name].slice(0, 60);
    while (this.ruler.measureText(`${letters.join("")}…`).width > width) letters.splice(isPath ? 0 : -1, 1);
    return isPath ? `…${letters.join("")}` : `${letters.join("").trimEnd()}…`;
  }

  // A first click on an open page only selects it, so that looking at a page does not fold its branch away.
  activate(item) {
    const staysOpen = item.open && item.page && item !== this.current;
    this.toggle(item, staysOpen || !item.open);
  }

  toggle(item, open) {
    const before = item.element.getBoundingClientRect();
    item.open = open && hasBranches(item);
    this.select(item);
    const after = item.element.getBoundingClientRect();
    this.viewport.scrollBy(after.x - before.x, after.y - before.y);
    if (item.open) for (const end of [-1, 0]) this.bringIntoView(branchesOf(item).at(end));
    this.bringIntoView(item);
  }

  select(item, gesture = null) {
    this.current = item;
    this.draw();
    item.element.focus({ preventScroll: true });
    if (item.page) this.onSelect(item.page, gesture);
  }

  // Opens the way to a page, or to the page that links to a URL which is not in the tree.
  reveal(node) {
    const path = [];
    while (node && !node.isInTree) node = node.parent;
    for (let page = node; page; page = page.above) path.push(page);
    if (node && !this.roots.includes(path.at(-1))) {
      this.roots = node.site.roots;
      this.reset();
    }
    let item = null;
    for (const page of path.reverse()) {
      do {
        if (item) item.open = true;
        item = (item ? branchesOf(item) : this.top).find((i) => i.page === page || i.members?.includes(page));
      } while (!item.page);
    }
    this.current = item ?? this.current;
    this.draw();
    this.bringIntoView(this.current);
  }

  // Not scrollIntoView, which would move the whole report too.
  bringIntoView(item) {
    const [box, frame] = [item.element, this.viewport].map((element) => element.getBoundingClientRect());
    const overhang = (start, end) => Math.min(start - 2 * MARGIN, 0) || Math.max(end + 2 * MARGIN, 0);
    this.viewport.scrollBy(
      overhang(box.left - frame.left, box.right - frame.right),
      overhang(box.top - frame.top, box.bottom - frame.bottom),
    );
  }

  press(event) {
    const item = this.current;
    const at = this.items.indexOf(item);
    const go = (other) => {
      this.select(other ?? item, "walk");
      this.bringIntoView(this.current);
    };
    const action = {
      ArrowDown: () => go(this.items[at + 1]),
      ArrowUp: () => go(this.items[at - 1]),
      ArrowRight: () => (item.open ? go(branchesOf(item)[0]) : this.toggle(item, true)),
      ArrowLeft: () => (item.open ? this.toggle(item, false) : go(item.parent)),
      Home: () => go(this.items[0]),
      End: () => go(this.items.at(-1)),
      Enter: () => this.toggle(item, !item.open),
      " ": () => this.toggle(item, !item.open),
      "+": () => this.zoom(1.25),
      "-": () => this.zoom(0.8),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  drag(event) {
    if (event.pointerType !== "mouse" || event.buttons !== 1) return;
    this.dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
    this.viewport.scrollBy(-event.movementX, -event.movementY);
  }

  wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return; // a pinch also arrives with ctrlKey
    event.preventDefault();
    this.zoom(Math.exp(-event.deltaY / 400), event.clientX, event.clientY);
  }

  // What is at the point x, y of the window stays there.
  zoom(factor, x, y) {
    const frame = this.viewport.getBoundingClientRect();
    x ??= frame.x + frame.width / 2;
    y ??= frame.y + frame.height / 2;
    const before = this.canvas.getBoundingClientRect();
    this.scale = Math.min(Math.max(this.scale * factor, 0.15), 3);
    this.resize();
    const after = this.canvas.getBoundingClientRect();
    const grown = after.width / before.width;
    this.viewport.scrollBy(after.x + (x - before.x) * grown - x, after.y + (y - before.y) * grown - y);
  }

  fit(smallest = 0.15) {
    const { offsetWidth, offsetHeight } = this.viewport;
    const scale = Math.min((offsetWidth - 2) / this.size.width, (offsetHeight - 2) / this.size.height, 1.1);
    this.scale = Math.max(scale, smallest);
    this.resize();
    this.bringIntoView(this.current);
  }

  resize() {
    fill(this.canvas, { width: this.size.width * this.scale, height: this.size.height * this.scale }, []);
  }
}
