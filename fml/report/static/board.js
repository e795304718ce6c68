// A board is a Map from id to sprite. This file changes, compares and draws boards.

const NO_HEADING = -1;
const SHAPE_SIZE = 20; // of the drawings in shapes.svg

const drawnIn = new WeakMap(); // what each layer shows

function applyChanges(board, { changed, gone }) {
  for (const id of gone) board.delete(id);
  const [ids, type, x, y, w, h, heading] = changed;
  ids.forEach((id, i) => {
    board.set(id, { type: type[i], x: x[i], y: y[i], w: w[i], h: h[i], heading: heading[i] });
  });
  return board;
}

// The sprites that one board holds beyond another, as multisets of type, position and heading.
function surplus(ours, theirs) {
  const entry = ({ type, x, y, heading }) => `${type} ${x} ${y} ${heading}`;
  const unmatched = new Map();
  const add = (sprite, number) => {
    const count = (unmatched.get(entry(sprite)) ?? 0) + number;
    unmatched.set(entry(sprite), count);
    return count;
  };
  for (const sprite of theirs.values()) add(sprite, 1);
  return [...ours.values()].filter((sprite) => add(sprite, -1) < 0);
}

function svgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function drawSprite({ x, y, w, h, heading }, { name, shape, colour }) {
  const body = svgElement("use", { href: `#shape-${shape}`, fill: colour, x, y, width: w, height: h });
  body.appendChild(svgElement("title", {})).textContent = name;
  if (heading === NO_HEADING) return [body];
  const scale = Math.min(w, h) / SHAPE_SIZE;
  const transform = `translate(${x + w / 2} ${y + h / 2}) rotate(${heading}) scale(${scale})`;
  return [body, svgElement("use", { href: "#heading", transform })];
}

function drawMark({ x, y, w, h }, kind) {
  return svgElement("rect", { class: kind, x, y, width: w, height: h, rx: Math.min(w, h) / 8 });
}

// A layer is drawn again only if its sprites changed, which spares the floors and walls.
function drawLayer(layer, sprites, draw) {
  const content = JSON.stringify(sprites);
  if (drawnIn.get(layer) === content) return;
  drawnIn.set(layer, content);
  layer.replaceChildren();
  for (const sprite of sprites) layer.append(...draw(sprite));
}

// Types are numbered from the bottom up. Marks above them show where the board differs from `other`.
function drawBoard(svg, board, other, looks) {
  const layers = looks.map((look) => [[], (sprite) => drawSprite(sprite, look)]);
  for (const sprite of board.values()) layers[sprite.type][0].push(sprite);
  layers.push([surplus(other, board), (sprite) => [drawMark(sprite, "lacking")]]);
  layers.push([surplus(board, other), (sprite) => [drawMark(sprite, "surplus")]]);
  layers.forEach(([sprites, draw], index) => {
    drawLayer(svg.children[index] ?? svg.appendChild(svgElement("g", {})), sprites, draw);
  });
}
