// Text in drawings that lies over other text, or runs out of its drawing or its box.
() => {
  const found = [];
  const inside = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 2 && a.bottom <= b.bottom + 2;
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2.5;
  for (const drawing of document.querySelectorAll("svg.drawing")) {
    const whole = drawing.getBoundingClientRect();
    if (!whole.width) continue;
    const placed = (selector) => [...drawing.querySelectorAll(selector)].map((node) => ({ node, at: node.getBoundingClientRect() })).sort((a, b) => a.at.top - b.at.top);
    const texts = placed("text").filter(({ node }) => node.textContent);
    for (const { node, at } of texts) {
      const box = node.closest("a, g:has(> title)")?.querySelector(".body")?.getBoundingClientRect();
      if (!inside(at, whole) || (box && !inside(at, box))) found.push(`cut off: ${node.textContent}`);
    }
    for (const things of [texts, placed(".body")]) {
      things.forEach((one, n) => {
        for (let m = n + 1; m < things.length && things[m].at.top < one.at.bottom; m++) {
          const say = ({ node }) => node.textContent || node.parentNode.textContent;
          if (overlap(one.at, things[m].at)) found.push(`${say(one)} lies over ${say(things[m])}`);
        }
      });
    }
  }
  return found;
}
