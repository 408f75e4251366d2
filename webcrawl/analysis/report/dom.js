// Builds elements. Strings only ever become text nodes, so a crawled page's words are never markup.

const byId = (id) => document.getElementById(id);
const formatNumber = new Intl.NumberFormat("en").format;
const counted = (number, noun) => `${formatNumber(number)} ${noun}${number === 1 ? "" : "s"}`;
const compareText = new Intl.Collator("en", { numeric: true }).compare;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null) element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(byId("tree").namespaceURI, tag), attributes, children);

// Draws the first rows into `parent`. The button that it returns draws more.
function inSteps(parent, rows, draw, step) {
  let shown = 0;
  const button = html("button", {
    class: "more",
    // The button moves far down or disappears, so the keyboard goes on from the first new row.
    click: () => {
      const [first] = more(100);
      (first.querySelector("a") ?? fill(first, { tabindex: -1 }, [])).focus();
    },
  });
  function more(count) {
    const drawn = rows.slice(shown, shown + count).map(draw);
    fill(parent, {}, drawn);
    shown += count;
    button.hidden = shown >= rows.length;
    button.textContent = button.hidden ? "" : `Show more (${formatNumber(rows.length - shown)} left)`;
    return drawn;
  }
  more(step);
  return button;
}

function groupBy(things, keyOf) {
  const groups = new Map();
  for (const thing of things) {
    const key = keyOf(thing);
    if (groups.has(key)) groups.get(key).push(thing);
    else groups.set(key, [thing]);
  }
  return groups;
}
