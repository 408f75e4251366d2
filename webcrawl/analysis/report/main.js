// Connects the parts.

function choose(node) {
  details.show(node);
  tree.reveal(node);
  // The button that was pressed is gone or far away, so the keyboard goes on from here.
  byId("details").firstChild.focus({ preventScroll: true });
  byId("details").parentElement.scrollIntoView({ block: "nearest" });
}

drawOverview();
const details = new Details(choose);
const tree = new Tree((page) => details.show(page));
details.show(roots.find((page) => page.depth === 0) ?? nodes[0]);
drawProblems(choose);
drawChanges(choose);
drawUrls(choose);

byId("zoom-in").addEventListener("click", () => tree.zoom(1.25));
byId("zoom-out").addEventListener("click", () => tree.zoom(0.8));
byId("zoom-fit").addEventListener("click", () => tree.fit());
byId("collapse").addEventListener("click", () => tree.reset(2));
byId("reset").addEventListener("click", () => tree.reset());
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  byId("search").focus();
});
