// The page reads whole without this script. It adds the replay, and opens what links and printers point at.

const replay = document.querySelector(".player");
const player = replay && new Player(replay, JSON.parse(document.getElementById("player-data").textContent));

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  for (let box = target?.closest("details"); box; box = box.parentElement.closest("details")) box.open = true;
  target?.scrollIntoView();
}
addEventListener("hashchange", reveal);
reveal();

document.addEventListener("click", ({ target }) => {
  const anchor = target.closest("[data-watch]")?.dataset.watch;
  if (anchor) player.watch(anchor);
});

// Plots that several tests share are in the file once.
function borrowPlots(test) {
  for (const link of test.querySelectorAll("[data-plots]")) {
    link.replaceWith(document.getElementById(link.dataset.plots).querySelector(".plots").cloneNode(true));
  }
}
for (const test of document.querySelectorAll("details.test")) test.ontoggle = () => borrowPlots(test);

let openedToPrint = [];
addEventListener("beforeprint", () => {
  openedToPrint = [...document.querySelectorAll("details[data-print]:not([open])")];
  for (const box of openedToPrint) box.open = true;
});
addEventListener("afterprint", () => openedToPrint.forEach((box) => (box.open = false)));
