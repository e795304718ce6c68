// In a GDL game, a list of fluents takes the place of the board.

function showFluents(title, fluents, gained = []) {
  const item = (name) => element("li", gained.includes(name) ? "gained" : "", name);
  find("#whose").textContent = title;
  find("#fluents").replaceChildren(...[...fluents].sort().map(item));
}

// A node keeps only its changes: a sign, and then a fluent.
function showFluentsOf(node, rootFluents) {
  const path = [];
  for (let at = node; at; at = at.parent) path.unshift(at);
  const fluents = new Set(rootFluents);
  for (const change of path.flatMap((at) => at.changes)) {
    fluents[change[0] === "+" ? "add" : "delete"](change.slice(1));
  }
  const title = `Fluents after ${path.map((at) => at.action).join("; ")}`;
  showFluents(title, fluents, node.changes.map((change) => change.slice(1)));
}
