// Connects the parts.

drawOverview();
drawProblems();
drawChanges();
drawUrls();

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

const sections = { problems: "Problems", structure: "Structure", changes: "Changes", urls: "All URLs" };
fill(byId("sections"), {}, Object.entries(sections).map(([show, name]) => address.link({ show }, {}, name)));
address.scroll();

byId("zoom-in").addEventListener("click", () => tree.zoom(1.25));
byId("zoom-out").addEventListener("click", () => tree.zoom(0.8));
byId("zoom-fit").addEventListener("click", () => tree.fit());
byId("collapse").addEventListener("click", () => tree.foldUp(2));
byId("reset").addEventListener("click", () => tree.foldUp());
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  search.input.focus();
  search.input.select();
  search.open();
});
