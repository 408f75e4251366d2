// Places the open part of the tree: a column for each level, and each family as near its parent as there is room.

const IS_PHONE = window.innerWidth < 600; // two columns of narrower boxes still fit
const BOX = { width: IS_PHONE ? 176 : 244, height: 22 };
const COLUMN = BOX.width + (IS_PHONE ? 24 : 44);
const ROW = 26;
const FAMILY_GAP = 8;
const MARGIN = 14;

// Gives each visible item an x and a y, and returns the size of the whole.
function layOut(top) {
  const placed = [];
  let families = [{ items: top, middle: 0 }];
  let level = 0;
  for (; families.length; level++) {
    const column = stack(families);
    for (const item of column) {
      Object.assign(item, { level, x: MARGIN + level * COLUMN });
      placed.push(item);
    }
    families = column.filter((item) => item.open).map((item) => ({ items: branchesOf(item), middle: item.y }));
  }
  const highest = placed.reduce((y, item) => Math.min(y, item.y), 0);
  const lowest = placed.reduce((y, item) => Math.max(y, item.y), 0);
  for (const item of placed) item.y += MARGIN - highest;
  return {
    width: (level - 1) * COLUMN + BOX.width + 2 * MARGIN,
    height: lowest - highest + BOX.height + 2 * MARGIN,
  };
}

// Families that would overlap merge into a block, which sits at the mean of where they would like to be.
function stack(families) {
  const blocks = [];
  for (const { items, middle } of families) {
    let block = { families: [items], height: items.length * ROW + FAMILY_GAP, top: middle - ((items.length - 1) * ROW) / 2 };
    while (blocks.length && blocks.at(-1).top + blocks.at(-1).height > block.top) {
      const above = blocks.pop();
      const merged = above.families.concat(block.families);
      const pull = above.top * above.families.length + (block.top - above.height) * block.families.length;
      block = { families: merged, height: above.height + block.height, top: pull / merged.length };
    }
    blocks.push(block);
  }
  for (const block of blocks) {
    let y = block.top;
    for (const items of block.families) {
      items.forEach((item, row) => (item.y = y + row * ROW));
      y += items.length * ROW + FAMILY_GAP;
    }
  }
  return families.flatMap((family) => family.items);
}

// Opens the top, then the largest branches for as long as the picture fits in so many columns and that height.
function openLargest(top, columns, height) {
  const waiting = top.filter(hasBranches);
  for (let tries = 0; waiting.length && tries < 60; tries++) {
    const item = waiting.sort((a, b) => a.size - b.size).pop();
    const before = layOut(top).height;
    if (item.level + 1 >= columns) continue;
    item.open = true;
    item.open = !tries || layOut(top).height <= Math.max(height, before);
    if (item.open) waiting.push(...branchesOf(item).filter((branch) => hasBranches(branch) && !branch.isFiller));
  }
}

// The visible items in reading order.
function visibleItems(top) {
  const items = [];
  const waiting = [...top].reverse();
  while (waiting.length) {
    const item = waiting.pop();
    items.push(item);
    if (item.open) waiting.push(...[...branchesOf(item)].reverse());
  }
  return items;
}
