// Draws the dots and lines of a picture on a canvas, which stays quick with 100,000 of them, and lets one be chosen.

const MARKS = { "": "●", hollow: "○", cross: "✕" };
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PLOT_SIZE = 1000;
const MOST_LABELS = 60;

class Plot {
  // `nameAt` names a dot by its key. `onChoose` gets that key, and the gesture if it was a step of the keyboard.
  constructor(element, { title, dots, lines, legend, scale }, nameAt, onChoose) {
    Object.assign(this, { nameAt, onChoose, numbers: scale, chosen: null, neighbours: [] });
    this.dots = dots.map(([key, x, y, radius, colour, mark, label]) => ({ key, x, y, radius, colour, mark, label }));
    this.dotAt = new Map(this.dots.map((dot) => [dot.key, dot]));
    this.lines = lines.map(([path, colour, width, opacity]) => ({ path: new Path2D(path), colour, width, opacity }));
    this.pointers = new Map();
    this.canvas = html("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": `${title}. The arrow keys choose, and plus and minus zoom.`,
      keydown: (event) => this.press(event),
      pointerdown: (event) => this.grab(event),
      pointermove: (event) => this.drag(event),
      pointerup: ({ pointerId }) => this.pointers.delete(pointerId),
      pointercancel: ({ pointerId }) => this.pointers.delete(pointerId),
      click: (event) => this.click(event),
    });
    this.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    element.append(this.canvas, html("ul", { class: "legend" }, legend.map(legendRow)));
    this.fit();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
  }

  // Pixels for one unit of the picture.
  get unit() {
    return (this.magnified * Math.min(this.canvas.clientWidth, this.canvas.clientHeight)) / PLOT_SIZE;
  }

  pixelsOf({ x, y }, unit = this.unit) {
    return [this.canvas.clientWidth / 2 + (x - this.x) * unit, this.canvas.clientHeight / 2 + (y - this.y) * unit];
  }

  pointAt({ clientX, clientY }) {
    const { x, y, width, height } = this.canvas.getBoundingClientRect();
    return { x: this.x + (clientX - x - width / 2) / this.unit, y: this.y + (clientY - y - height / 2) / this.unit };
  }

  fit() {
    Object.assign(this, { x: 0, y: 0, magnified: 1 });
    this.redraw();
  }

  // `fixed` is the point of the picture that stays where it is.
  zoom(factor, fixed = this.chosen ?? this) {
    const magnified = Math.min(Math.max(this.magnified * factor, 0.8), 200);
    const shrunk = this.magnified / magnified;
    Object.assign(this, { magnified, x: fixed.x + (this.x - fixed.x) * shrunk, y: fixed.y + (this.y - fixed.y) * shrunk });
    this.redraw();
  }

  // Marks a dot, and its links from some dots and to others.
  choose(key, fromKeys = [], toKeys = []) {
    const dotsOf = (keys) => keys.map((other) => this.dotAt.get(other)).filter(Boolean);
    [this.sources, this.targets] = [dotsOf(fromKeys), dotsOf(toKeys)];
    this.chosen = this.dotAt.get(key) ?? null;
    this.neighbours = [...this.sources, ...this.targets].sort((a, b) => b.radius - a.radius);
    const [x, y] = this.pixelsOf(this.chosen ?? this);
    if (x < 0 || y < 0 || x > this.canvas.clientWidth || y > this.canvas.clientHeight) [this.x, this.y] = [this.chosen.x, this.chosen.y];
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { canvas, unit, chosen } = this;
    if (!unit) return; // it is hidden
    const style = getComputedStyle(canvas);
    [this.ink, this.paper] = ["--ink", "--card"].map((name) => style.getPropertyValue(name));
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((size) => size * devicePixelRatio);
    const pen = canvas.getContext("2d");
    const isFaded = chosen && this.neighbours.length > 0;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.save();
    pen.transform(unit, 0, 0, unit, ...this.pixelsOf({ x: 0, y: 0 }));
    // Dots and lines grow more slowly than the picture, so that a zoom parts them.
    this.growth = 1 / Math.sqrt(this.magnified);
    for (const { path, colour, width, opacity } of this.lines) {
      Object.assign(pen, { strokeStyle: colour, lineWidth: Math.min(width * this.growth, 1 / unit), globalAlpha: isFaded ? 0.08 : opacity });
      pen.stroke(path);
    }
    const [wide, high] = [canvas.clientWidth / unit / 2 + 30, canvas.clientHeight / unit / 2 + 30];
    const inView = this.dots.filter(({ x, y }) => Math.abs(x - this.x) < wide && Math.abs(y - this.y) < high);
    pen.globalAlpha = isFaded ? 0.25 : 1;
    for (const dot of inView.toReversed()) if (dot.mark !== "cross") this.drawDot(pen, dot);
    for (const dot of inView) if (dot.mark === "cross") this.drawDot(pen, dot);
    if (chosen) this.drawChoice(pen, unit);
    pen.restore();
    pen.font = `12px ${style.fontFamily}`;
    const named = isFaded ? this.neighbours : inView.filter((dot) => dot.label || inView.length < 5 * MOST_LABELS);
    this.drawLabels(pen, [...new Set(chosen ? [chosen, ...named] : named)]);
  }

  drawDot(pen, { x, y, radius, colour, mark }) {
    const size = radius * this.growth;
    pen.fillStyle = mark ? this.paper : colour;
    if (radius <= 1 && this.magnified < 4) return pen.fillRect(x - size, y - size, 2 * size, 2 * size); // far quicker
    pen.beginPath();
    if (mark === "cross") {
      for (const side of [-size, size]) {
        pen.moveTo(x - size, y - side);
        pen.lineTo(x + size, y + side);
      }
    } else {
      pen.arc(x, y, size, 0, 2 * Math.PI);
      pen.fill();
    }
    if (mark) Object.assign(pen, { strokeStyle: colour, lineWidth: 2 * this.growth }).stroke();
  }

  drawChoice(pen, unit) {
    const { x, y, radius } = this.chosen;
    Object.assign(pen, { strokeStyle: this.ink, lineWidth: 1 / unit, globalAlpha: 0.55 });
    for (const [others, dashes] of [[this.sources, [4 / unit, 3 / unit]], [this.targets, []]]) {
      pen.setLineDash(dashes);
      pen.beginPath();
      for (const other of others) {
        pen.moveTo(x, y);
        pen.lineTo(other.x, other.y);
      }
      pen.stroke();
    }
    pen.globalAlpha = 1;
    for (const dot of [...this.neighbours, this.chosen]) this.drawDot(pen, dot);
    Object.assign(pen, { strokeStyle: this.ink, lineWidth: 2 / unit }).beginPath();
    pen.arc(x, y, radius * this.growth + 3 / unit, 0, 2 * Math.PI);
    pen.stroke();
  }

  // A label that would cover an earlier one is left out.
  drawLabels(pen, dots) {
    const taken = [];
    const write = (text, x, y) => {
      const { width } = pen.measureText(text);
      if (taken.some(([left, middle, right]) => x < right && left < x + width && Math.abs(y - middle) < 15)) return;
      taken.push([x, y, x + width + 4]);
      pen.strokeText(text, x, y);
      pen.fillText(text, x, y);
    };
    Object.assign(pen, { fillStyle: this.ink, strokeStyle: this.paper, lineWidth: 3, lineJoin: "round", textBaseline: "middle" });
    for (const [x, y, number] of this.numbers) write(number, ...this.pixelsOf({ x: x - 4, y }));
    for (const dot of dots.slice(0, Math.min(5 * MOST_LABELS, (this.magnified * this.canvas.clientWidth) / 20))) {
      const [text, [x, y]] = [dot.label || this.nameAt(dot.key).slice(0, 40), this.pixelsOf(dot)];
      const [gap, { width }] = [dot.radius * this.growth * this.unit + 4, pen.measureText(text)];
      write(text, x + gap + width > this.canvas.clientWidth ? x - gap - width : x + gap, y);
    }
  }

  // Returns the dot with the least cost, and that cost.
  cheapest(costOf) {
    let best = [null, Infinity];
    for (const dot of this.dots) if (costOf(dot) < best[1]) best = [dot, costOf(dot)];
    return best;
  }

  click(event) {
    const { x, y } = this.pointAt(event);
    const [dot, distance] = this.cheapest((other) => Math.hypot(other.x - x, other.y - y) - other.radius * this.growth);
    if (this.dragged <= 4) this.onChoose(distance * this.unit < 12 ? dot.key : null);
  }

  press(event) {
    const step = ([dx, dy]) => {
      const from = this.chosen;
      const costOf = ({ x, y }) => {
        const [ahead, aside] = [(x - from.x) * dx + (y - from.y) * dy, (x - from.x) * dy + (y - from.y) * dx];
        return ahead > 0 ? ahead + 2 * Math.abs(aside) : Infinity;
      };
      const next = from ? this.cheapest(costOf)[0] : this.dots[0];
      if (next) this.onChoose(next.key, "walk");
    };
    const others = { "+": () => this.zoom(1.25), "-": () => this.zoom(0.8), Escape: () => this.onChoose(null) };
    const action = event.key in DIRECTIONS ? () => step(DIRECTIONS[event.key]) : others[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  grab(event) {
    this.dragged = 0;
    this.pointers.set(event.pointerId, event);
    this.canvas.setPointerCapture(event.pointerId);
  }

  drag(event) {
    const before = this.pointers.get(event.pointerId);
    if (!before) return;
    const other = [...this.pointers.values()].find((pointer) => pointer !== before);
    const apart = (one, two) => Math.hypot(one.clientX - two.clientX, one.clientY - two.clientY);
    this.pointers.set(event.pointerId, event);
    this.dragged += apart(event, before);
    if (other) return this.zoom(apart(event, other) / Math.max(apart(before, other), 1), this.pointAt(other));
    this.x -= (event.clientX - before.clientX) / this.unit;
    this.y -= (event.clientY - before.clientY) / this.unit;
    this.redraw();
  }

  wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.exp(-event.deltaY / 400), this.pointAt(event));
  }
}

function legendRow([text, colour, mark]) {
  const sign = html("span", { "aria-hidden": "true" }, MARKS[mark]);
  sign.style.color = colour;
  return html("li", {}, sign, ` ${text}`);
}
