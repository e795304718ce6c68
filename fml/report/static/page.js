// What the pages' scripts share.

const find = (selector) => document.querySelector(selector);

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

// Calls `move` with -1 for the left arrow key and 1 for the right.
function onArrowKeys(move) {
  document.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault(); // or the control that has the focus would move too
    move(step);
  });
}
