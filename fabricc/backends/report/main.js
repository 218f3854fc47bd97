// Shows what the address names, and lets the keyboard move about in drawings.

const [overview, page, title] = [document.getElementById("overview"), document.getElementById("page"), document.title];
const ARROWS = new Map(Object.entries({ ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }));
/** Where the reader left the overview, to come back to. */
let left;

function decoded(name) {
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

function show() {
  const [kind, ...names] = location.hash.slice(1).split("/").map(decoded);
  const [wasAway, away] = [overview.hidden, PAGES.has(kind)];
  if (!wasAway && away) left = { ...left, y: scrollY };
  [overview.hidden, page.hidden, document.title] = [away, !away, title];
  if (away) {
    const missing = fabric
      ? `This design has no ${kind} “${names.join(" ")}”.`
      : "This browser is too old to unpack the report's data.";
    const content = (fabric && PAGES.get(kind)(...names)) ?? [heading(kind, "Not found"), html("p", {}, missing)];
    page.replaceChildren(html("div", {}, content));
    document.title = `${page.querySelector("h1").textContent} · ${title}`;
    oneStopEach(page);
    scrollTo(0, 0);
    page.focus({ preventScroll: true });
  } else if (wasAway && left?.hash === location.hash) {
    scrollTo(0, left.y);
    left.link?.focus({ preventScroll: true });
  } else if (wasAway) {
    document.getElementById(kind || "top")?.scrollIntoView();
  }
  if (!away) left = { hash: location.hash };
}

/** A drawing may hold thousands of links, so Tab stops at one of them and the arrow keys reach the others. */
function oneStopEach(within) {
  for (const each of within.querySelectorAll(".drawing")) {
    const first = each.querySelector("a.chosen") ?? each.querySelector("a");
    for (const link of each.querySelectorAll("a")) link.setAttribute("tabindex", link === first ? 0 : -1);
  }
}

function moveFocus(event) {
  const [from, way] = [event.target.closest(".drawing a"), ARROWS.get(event.key)];
  if (!from || !way || event.altKey || event.metaKey) return;
  event.preventDefault();
  const centre = (link) => {
    const { x, y, width, height } = link.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
  };
  const [x, y] = centre(from);
  let [best, least] = [null, Infinity];
  for (const link of from.closest(".drawing").querySelectorAll("a")) {
    const [toX, toY] = centre(link);
    const ahead = (toX - x) * way[0] + (toY - y) * way[1];
    const aside = Math.abs((toX - x) * way[1] + (toY - y) * way[0]);
    // Sideways keeps to a row; up and down take the next row even where nothing is straight ahead.
    const cost = ahead + aside * (way[0] ? 20 : 0.5);
    if (ahead > 2 && cost < least) [best, least] = [link, cost];
  }
  if (!best) return;
  from.setAttribute("tabindex", -1);
  best.setAttribute("tabindex", 0);
  best.focus();
}

oneStopEach(overview);
addEventListener("keydown", moveFocus);
overview.addEventListener("click", (event) => (left = { ...left, link: event.target.closest("a") }));
history.scrollRestoration = "manual";
if (globalThis.DecompressionStream) {
  await load();
  startSearch();
}
addEventListener("hashchange", show);
show();
