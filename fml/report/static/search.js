// The controls of the search page. page.js, board.js, tree.js and fluents.js come first.

const slider = find("#tick");
const { looks, boards, fluents, actions, calls, trees } = await unpack(find("#packed").textContent);

let board = new Map();
let applied = -1;

function showBoard(tick) {
  const kept = tick < boards.length;
  find("#no-board").hidden = kept;
  if (tick < applied || !kept) [board, applied] = [new Map(), -1];
  while (kept && applied < tick) applyChanges(board, boards[++applied]);
  drawBoard(find(".board"), board, board, looks);
  find("#score").textContent = kept ? figure(boards[tick].score) : "left out";
}

function show(tick) {
  slider.value = tick; // which keeps it in range
  tick = slider.valueAsNumber;
  if (fluents) showFluents("Fluents before the move", fluents[tick]);
  else showBoard(tick);
  drawTree(find("#tree"), trees[tick], actions[tick]);
  find("#cut").textContent = describeCut(trees[tick]);
  find("#action").textContent = actions[tick];
  find("#calls").textContent = figure(calls[tick]);
  find("#position").textContent = `move ${tick + 1} of ${actions.length}`;
  find("#previous").disabled = tick === 0;
  find("#next").disabled = tick === actions.length - 1;
}

function unfoldAll(open) {
  for (const branch of document.querySelectorAll("#tree details")) branch.open = open;
}

const move = (step) => show(slider.valueAsNumber + step);
find("#previous").addEventListener("click", () => move(-1));
find("#next").addEventListener("click", () => move(1));
find("#unfold").addEventListener("click", () => unfoldAll(true));
find("#fold").addEventListener("click", () => unfoldAll(false));
find("#tree").addEventListener("click", ({ target }) => {
  const row = target.closest(".row");
  if (row && fluents) showFluentsOf(row.node, fluents[slider.valueAsNumber]);
});
slider.addEventListener("input", () => move(0));
onArrowKeys(move);
show(0);
