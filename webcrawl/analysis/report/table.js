// A table that can be sorted, filtered and saved.

// A field has a `name` and a `value` for each row. Its `kind` is text, url, word or number.
// It may have a `format` that words the value, and a `draw` that makes the content of its cell.
const field = (name, key, kind = "text") => ({ name, kind, value: (row) => row[key] });

function shownText({ value, kind, format }, row) {
  const content = value(row) ?? null;
  if (content === null) return "";
  return (format ?? { number: formatNumber, url: shortUrl }[kind] ?? shortUrls)(content);
}

class Table {
  // The filter and the CSV go by `fields` and `rows`. `gather` may fold the matching rows into fewer, drawn by `columns`.
  constructor({ name, heading, note, fields, rows, columns = fields, gather = (found) => found, noun = "row", step = 20 }) {
    Object.assign(this, { name, fields, rows, columns, gather, noun, step });
    this.total = gather(rows).length;
    this.body = html("tbody");
    this.footer = html("div");
    this.count = html("span", { class: "quiet count", role: "status" });
    this.filter = html("input", {
      type: "search",
      placeholder: "Filter",
      "aria-label": `Filter ${heading}`,
      input: () => address.set({ show: name, [`${name}.filter`]: this.filter.value }, name),
    });
    this.headers = columns.map((column) =>
      html("th", { scope: "col", class: column.kind }, html("button", { click: () => this.sortBy(column) }, column.name)),
    );
    const save = html("button", { class: "save", "aria-label": `Save CSV of ${heading}`, click: () => this.save() }, "Save CSV");
    this.element = html(
      "div",
      { id: `table-${name}`, class: "table", "data-name": name },
      html("div", { class: "bar" }, html("h3", { tabindex: -1 }, heading), this.count, html("div", { class: "tools" }, this.filter, save)),
      note,
      html("table", { "aria-label": heading }, html("thead", {}, html("tr", {}, this.headers)), this.body),
      this.footer,
    );
    address.watch([`${name}.filter`, `${name}.sort`, "only"], (typed, order, only) => {
      const state = [typed, order, address.get("show") === name ? only : ""];
      if (`${state}` !== `${this.state}`) this.refresh(...(this.state = state));
    });
  }

  // An order is a column's name, after a minus if it is descending.
  sortBy({ name, kind }) {
    const key = `${this.name}.sort`;
    const [first, second] = kind === "number" ? [`-${name}`, name] : [name, `-${name}`];
    address.set({ show: this.name, [key]: address.get(key) === first ? second : first }, key);
  }

  refresh(typed, order, only) {
    if (this.filter.value !== typed) this.filter.value = typed;
    const words = wordsOf(typed);
    const rows = only ? this.rows.filter((row) => row.url === only) : this.matching(words);
    this.found = this.sorted(this.gather(rows), order);
    const total = counted(this.total, this.noun);
    this.count.textContent = words.length || only ? `${formatNumber(this.found.length)} of ${total}` : total;
    this.body.replaceChildren();
    const draw = (row) => html("tr", {}, this.columns.map((column) => this.cell(column, row)));
    const more = inSteps(this.body, this.found, draw, this.step);
    this.footer.replaceChildren(this.found.length ? more : html("p", { class: "quiet" }, "No row matches."));
    if (only) this.footer.append(address.link({ show: this.name }, {}, `Show all ${total}`));
  }

  matching(words) {
    if (!words.length) return this.rows;
    this.texts ??= this.rows.map((row) => folded(this.fields.map((each) => shownText(each, row)).join("\n")));
    return this.rows.filter((_, at) => words.every((word) => hasWord(this.texts[at], word)));
  }

  sorted(rows, order) {
    const at = this.columns.findIndex(({ name }) => name === order.replace(/^-/, ""));
    for (const header of this.headers) header.removeAttribute("aria-sort");
    if (at < 0) return rows;
    const [column, sign] = [this.columns[at], order.startsWith("-") ? -1 : 1];
    this.headers[at].setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
    const isNumber = column.kind === "number";
    const keyed = rows.map((row) => [isNumber ? (column.value(row) ?? "") : shownText(column, row), row]);
    const blanksLast = (a, b) => (a === "") - (b === "");
    return keyed.sort(([a], [b]) => blanksLast(a, b) || sign * (isNumber ? a - b : compareText(a, b))).map(([, row]) => row);
  }

  cell(column, row) {
    const { name, kind, value, draw } = column;
    const text = shownText(column, row);
    const plain = () => text && (kind === "url" ? linkToUrl(value(row)) : kind === "text" ? clamped(text) : text);
    return html("td", { class: kind, "data-label": name }, (draw ?? plain)(row));
  }

  // Every row that matches, unfolded and in the order shown, with whole URLs and texts.
  save() {
    const lines = this.found.flatMap((row) => row.rows ?? [row]).map((row) => this.fields.map(({ value }) => value(row)));
    saveCsv(this.name, [this.fields.map(({ name }) => name), ...lines]);
  }
}
