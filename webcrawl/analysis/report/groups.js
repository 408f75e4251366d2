// Turns a fan of any width into a few items: by folder, then by the start of the name, then by range.

const WIDEST_FAN = 12; // a wider one is grouped
const LONGEST_LIST = 24; // of what is left after that

const homeFolder = home ? `${home}/` : "";
const pageItem = (page) => ({ page, size: page.size, depth: page.depth });

const labelOf = (item) => item.label ?? nameOf(item.page);
const largestFirst = (a, b) => b.size - a.size || compareText(labelOf(a), labelOf(b));

// `prefix` is the part of its members' URLs that the reader has already been shown.
// A filler is a group whose members have nothing in common.
function groupItem(label, members, prefix, { isFiller = false, isRange = false } = {}) {
  const size = members.reduce((total, page) => total + page.size, 0);
  const { depth } = members[0];
  return { label, members, prefix, isFiller, isRange, depth, size };
}

const hasBranches = (item) => !item.page || item.page.children.length > 0;

function branchesOf(item) {
  if (!item.branches) {
    if (item.page) item.branches = fan(item.page.children, homeFolder);
    else item.branches = item.isRange ? ranges(item.members) : fan(item.members, item.prefix);
    for (const branch of item.branches) branch.parent = item;
  }
  return item.branches;
}

function topItems(roots) {
  const unreached = roots.filter((page) => page.depth === null);
  const items = fan(roots.filter((page) => page.depth !== null), "");
  return unreached.length ? [...items, groupItem("No click path", unreached, homeFolder)] : items;
}

function fan(members, shown) {
  if (members.length <= WIDEST_FAN) return members.map(pageItem).sort(largestFirst);
  const folder = commonPrefix(members).replace(/[^/]*$/, "");
  let [groups, loose] = split(members, folder, shown, /^[^/?]*\//, 2);
  if (groups.length + loose.length > WIDEST_FAN && loose.length) {
    const stem = groups.length ? folder : commonPrefix(loose).replace(/[^-_./?=&]*$/, "");
    const [named, rest] = split(loose, stem, shown, /^[^-_./?=&]+(?:[-_?=&]|\.(?=.*\.))/, 3);
    [groups, loose] = [groups.concat(named), rest];
  }
  const items = groups.concat(loose.map(pageItem)).sort(largestFirst);
  if (items.length <= LONGEST_LIST) return items;

  // The large branches stay in sight, and the small fry go behind one item.
  const large = items.slice(0, WIDEST_FAN - 1).filter((item) => item.size > 1);
  if (large.reduce((sum, item) => sum + item.size, 0) < members.length / 8) return ranges(members);
  const small = items.slice(large.length);
  const rest = small.flatMap((item) => item.members ?? [item.page]);
  const isRange = small.length > 2 * LONGEST_LIST;
  return [...large, groupItem(`${formatNumber(small.length)} more`, rest, shown, { isFiller: true, isRange })];
}

// Groups the members by what `pattern` matches after `prefix`. Returns the groups and the pages left over.
function split(members, prefix, shown, pattern, fewest) {
  const groups = [];
  let loose = [];
  for (const [key, group] of groupBy(members, (page) => page.url.slice(prefix.length).match(pattern)?.[0])) {
    if (!key || group.length < fewest || group.length === members.length) {
      loose = loose.concat(group);
      continue;
    }
    const isFolder = key.endsWith("/");
    const path = isFolder ? commonPrefix(group).replace(/[^/]*$/, "") : prefix + key;
    const label = (shown && path.startsWith(shown) ? readable(path.slice(shown.length)) : shortUrl(path)) + (isFolder ? "" : "*");
    groups.push(groupItem(label, group, path.replace(/[^/]*$/, "")));
  }
  return [groups, loose];
}

function ranges(members) {
  const sorted = [...members].sort((a, b) => compareText(a.url, b.url));
  if (sorted.length <= LONGEST_LIST) return sorted.map(pageItem);
  const skip = commonPrefix(members).replace(/[^-_./?=&]*$/, "").length;
  const end = (page) => readable(page.url.slice(skip)).replace(/\.html?$/, "").replace(/^(.{11}).{2,}/u, "$1…");
  const count = Math.min(WIDEST_FAN, Math.ceil(sorted.length / WIDEST_FAN));
  return Array.from({ length: count }, (_, i) => {
    const part = sorted.slice((i * sorted.length) / count, ((i + 1) * sorted.length) / count);
    return groupItem(`${end(part[0])} – ${end(part.at(-1))}`, part, "", { isFiller: true, isRange: true });
  });
}

function commonPrefix(members) {
  let prefix = members[0].url;
  for (const { url } of members) while (!url.startsWith(prefix)) prefix = prefix.slice(0, -1);
  return prefix;
}
