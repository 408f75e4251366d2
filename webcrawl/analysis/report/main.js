// Connects the parts.

drawOverview();
drawProblems();
drawChanges();
drawUrls();
drawSites();

const details = new Details();
const tree = new Tree((page, gesture) => {
  address.set({ show: "", page: keyOf(page), search: "" }, gesture);
});
const firstPage = nodeAt.get(report.startPages.find((url) => nodeAt.get(url)?.outcome === "ok")) ?? roots[0] ?? nodes[0];
address.watch(["page"], (key) => {
  const node = nodeOf(key) ?? firstPage;
  details.show(node);
  if (tree.current?.page !== node) tree.reveal(node);
  if (key && !nodeOf(key)) byId("details").prepend(html("p", { class: "note warn" }, `This run did not meet ${readable(key)}.`));
});
const search = new Search();

if (report.web.hasNetwork) {
  new Network();
  address.watch(["site"], (name) => {
    const [root] = siteNamed.get(name)?.roots ?? [];
    if (!root || nodeOf(address.get("page"))?.site === root.site) return;
    details.show(root);
    tree.reveal(root);
  });
}

// The rings are drawn when they are first asked for. A web has its network in their place.
let rings = null;
const treeNote = byId("structure-note").textContent;
const picture = () => (byId("rings").hidden ? tree : rings);
byId("as-rings").hidden = report.web.hasNetwork;
address.watch(["view", "page"], (view, key) => {
  const hasRings = view === "rings" && !report.web.hasNetwork;
  byId("as-rings").setAttribute("aria-pressed", hasRings);
  byId("rings").hidden = !hasRings;
  for (const id of ["viewport", "collapse", "reset"]) byId(id).hidden = hasRings;
  byId("structure-note").textContent = hasRings ? report.web.drawing.notes.join(" ") : treeNote;
  if (!hasRings) return;
  const choose = (index, gesture) => index !== null && address.set({ show: "", page: keyOf(nodes[index]), search: "" }, gesture);
  rings ??= new Plot(byId("rings"), report.web.drawing, (index) => nameOf(nodes[index]), choose);
  rings.choose(nodeOf(key)?.index);
});
byId("as-rings").addEventListener("click", () => {
  address.set({ show: "structure", view: address.get("view") ? "" : "rings" });
  if (!address.get("view")) tree.fit(0.75);
});

const sections = { network: "Network", sites: "Sites", problems: "Problems", structure: "Structure", changes: "Changes", urls: "All URLs" };
const shown = [...document.querySelectorAll("main > section:not([hidden])")].filter(({ id }) => id in sections);
fill(byId("sections"), {}, shown.map(({ id }) => address.link({ show: id }, {}, sections[id])));
address.scroll();

byId("zoom-in").addEventListener("click", () => picture().zoom(1.25));
byId("zoom-out").addEventListener("click", () => picture().zoom(0.8));
byId("zoom-fit").addEventListener("click", () => picture().fit());
byId("collapse").addEventListener("click", () => tree.foldUp(2));
byId("reset").addEventListener("click", () => tree.foldUp());
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  search.input.focus();
  search.input.select();
  search.open();
});
