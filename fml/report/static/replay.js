// The replay's controls. replays.py describes the data, and page.js and board.js come first.

const TICK_MILLISECONDS = 125;

const slider = find("#tick");
const { looks, replays } = await unpack(find("#packed").textContent);

let frames; // of the chosen episode
let rules; // likewise
let truth; // the true board after frame `applied`
let applied;
let timer = null;

function chooseEpisode() {
  const replay = replays[find("#episode").selectedIndex];
  [frames, rules, truth, applied] = [replay.frames, replay.rules, new Map(), -1];
  for (const svg of document.querySelectorAll(".board")) {
    svg.setAttribute("viewBox", `0 0 ${replay.width} ${replay.height}`);
    svg.style.setProperty("--aspect", replay.width / replay.height);
  }
  const last = frames.length - 1;
  const wrongTicks = [...frames.keys()].filter((tick) => frames[tick].wrong.length);
  const foundTicks = [...frames.keys()].filter((tick) => frames[tick].discoveries.length);
  const marks = (ticks) => ticks.map((tick) => `M${tick} 0v1`).join("");
  slider.max = last;
  find("#differences").setAttribute("viewBox", `0 0 ${last} 1`);
  find("#differences").replaceChildren(
    svgElement("path", { d: marks(wrongTicks) }),
    svgElement("path", { d: marks(foundTicks), class: "found" }),
  );
  find("#next-difference").disabled = !wrongTicks.length;
  find("#next-discovery").disabled = !foundTicks.length;
  find("#tally").textContent = `Exact in ${last - wrongTicks.length} of ${last} ticks`;
  pauseAt(0);
}

function show(tick) {
  slider.value = tick; // which keeps it in range
  tick = slider.valueAsNumber;
  if (tick < applied) [truth, applied] = [new Map(), -1];
  while (applied < tick) applyChanges(truth, frames[++applied].truth);

  const frame = frames[tick];
  const prediction = applyChanges(new Map(truth), frame.prediction);
  drawBoard(find("#truth .board"), truth, prediction, looks);
  drawBoard(find("#prediction .board"), prediction, truth, looks);
  showFacts("truth", frame);
  showFacts("prediction", frame);
  find("#reasons ul").replaceChildren(...frame.rules.map(ruleItem));
  const latest = frames.findLast((it, at) => at <= tick && it.discoveries.length);
  find("#found").replaceChildren(...(latest?.discoveries ?? []).map(discoveryItem));
  find("#position").textContent = `tick ${tick} of ${slider.max}`;
  find("#verdict").textContent = verdict(frame, prediction);
  find("#verdict").className = frame.wrong.length ? "differs" : tick ? "agrees" : "";
}

function showFacts(side, frame) {
  const { score, outcome, resources } = frame[side];
  const facts = {
    action: frame.action || "none yet",
    score: score.toLocaleString("en", { maximumSignificantDigits: 10 }),
    outcome: outcome ?? "none",
    resources: resources.map(([name, amount]) => `${amount} ${name}`).join(", ") || "none",
  };
  for (const [part, text] of Object.entries(facts)) {
    const cell = find(`#${side} .${part} dd`);
    cell.textContent = cell.title = text;
    cell.classList.toggle("differs", frame.wrong.includes(part));
  }
}

function ruleItem([place, uses]) {
  const [[words, idle], item] = [rules[place], document.createElement("li")];
  item.textContent = uses > 1 ? `${words}, ${uses} times` : words;
  item.classList.toggle("note", idle);
  return item;
}

function discoveryItem(words) {
  return Object.assign(document.createElement("li"), { textContent: words });
}

function verdict(frame, prediction) {
  if (!frame.action) return "The level as it starts";
  if (!frame.wrong.length) return "The prediction is exact";
  const sprites = [...surplus(truth, prediction), ...surplus(prediction, truth)];
  const names = new Set(sprites.map((sprite) => looks[sprite.type].name));
  const parts = frame.wrong.filter((part) => part !== "objects");
  return `Wrong about: ${[...names, ...parts].join(", ")}`;
}

function pauseAt(tick) {
  clearInterval(timer);
  timer = null;
  find("#toggle").textContent = "Play";
  show(tick);
}

function play() {
  if (applied === frames.length - 1) show(0);
  find("#toggle").textContent = "Pause";
  timer = setInterval(() => {
    show(applied + 1);
    if (applied === frames.length - 1) pauseAt(applied);
  }, TICK_MILLISECONDS);
}

// Goes to the next frame that lists anything under `key`. After the last comes the first.
function nextWith(key) {
  const after = (start) => frames.findIndex((frame, tick) => tick > start && frame[key].length);
  pauseAt(after(applied) < 0 ? after(0) : after(applied));
}

find("#episode").addEventListener("change", chooseEpisode);
find("#toggle").addEventListener("click", () => (timer === null ? play() : pauseAt(applied)));
find("#next-difference").addEventListener("click", () => nextWith("wrong"));
find("#next-discovery").addEventListener("click", () => nextWith("discoveries"));
slider.addEventListener("input", () => pauseAt(slider.valueAsNumber));
onArrowKeys((step) => pauseAt(applied + step));
chooseEpisode();
