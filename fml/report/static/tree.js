// Draws a foldable search tree. trees.py describes the data.

const DIGITS = { maximumFractionDigits: 3, maximumSignificantDigits: 4, roundingPriority: "morePrecision" };
const figure = (number) =>
  number?.toLocaleString("en", DIGITS).replace("-", "\u2212") ?? "none";

function element(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content); // strings become text, never markup
  return made;
}

// Returns the first actions, each with its children; the most visited come first.
function growTree({ nodes }) {
  const root = { children: [] };
  const grown = [];
  for (const [parent, action, visits, value, notes, width, changes] of nodes) {
    grown.push({ parent: grown[parent], action, visits, value, notes, width, changes, children: [] });
    (grown[parent] ?? root).children.push(grown.at(-1));
  }
  for (const { children } of [root, ...grown]) children.sort((a, b) => b.visits - a.visits);
  return root.children;
}

function drawRow(tag, node, allVisits, played) {
  const fill = element("span", "fill");
  fill.style.width = `${Math.min(100, (100 * node.visits) / (allVisits || 1))}%`;
  const notes = [...(played ? ["played"] : []), ...node.notes];
  const badges = notes.map((note) => element("span", "badge", note));
  if (node.changes.length) badges.push(element("small", "changes", node.changes.join(" ")));
  const row = element(
    tag,
    played ? "row played" : "row",
    element("span", "name", element("b", "action", node.action), ...badges),
    element("span", "bar", fill),
    element("span", "number visits", figure(node.visits)),
    element("span", "number value", figure(node.value)),
  );
  return Object.assign(row, { node });
}

function drawBranch(node, allVisits, played = false) {
  if (!node.width) return drawRow("div", node, allVisits, played);
  const below = node.children.map((child) => drawBranch(child, allVisits));
  const missing = node.width - node.children.length;
  if (missing) below.push(element("p", "note cut", `${missing} more left out`));
  const row = drawRow("summary", node, allVisits, played);
  const branch = element("details", "", row, element("div", "below", ...below));
  branch.open = played;
  return branch;
}

function drawTree(container, tree, played) {
  const firsts = growTree(tree);
  const allVisits = firsts.reduce((sum, node) => sum + node.visits, 0);
  const drawn = firsts.map((node) => drawBranch(node, allVisits, node.action === played));
  container.replaceChildren(...drawn);
}

function describeCut({ nodes, read, depth }) {
  if (!read) return "The planner gave no tree for this move.";
  const whole = nodes.length === read;
  if (whole && depth === null) return "This is the whole tree.";
  const which = whole ? `all ${figure(read)}` : `the ${figure(nodes.length)} most visited of ${figure(read)}`;
  const limit = depth === null ? "." : ` down to depth ${depth}. Any deeper ones are left out.`;
  return `Cut to keep the file small: ${which} nodes${limit}`;
}
