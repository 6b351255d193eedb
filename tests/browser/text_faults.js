// Returns the text on a page that is cut off without an ellipsis, leaves its card, or lies over other text.
() => {
  const SLACK = 1.5; // Pixels.
  const faults = new Set();
  const quoted = (node) => JSON.stringify(node.data.trim().slice(0, 40));

  // Returns the part of a line's box that its ancestors let through.
  function visiblePart(node, { left, right, top, bottom }) {
    let isShortened = false;
    for (let element = node.parentElement; element !== document.body; element = element.parentElement) {
      const style = getComputedStyle(element);
      const clips = style.overflowX !== "visible";
      if (!clips && !element.matches(".card")) continue;
      const box = element.getBoundingClientRect();
      if (box.width <= 1) return null; // For screen readers only.
      isShortened ||= style.textOverflow === "ellipsis" || style.webkitLineClamp !== "none" || style.overflowX === "auto";
      if (!isShortened && (left < box.left - SLACK || right > box.right + SLACK)) {
        faults.add(`${quoted(node)} ${clips ? "is cut off" : "leaves its card"}`);
      }
      if (clips) {
        [left, right] = [Math.max(left, box.left), Math.min(right, box.right)];
        [top, bottom] = [Math.max(top, box.top), Math.min(bottom, box.bottom)];
      }
    }
    const leading = (bottom - top) / 5; // A line's box is taller than its letters.
    return right > left && bottom > top ? { node, left, right, top: top + leading, bottom: bottom - leading } : null;
  }

  const lines = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode;
    const parent = node.parentElement;
    if (!node.data.trim() || parent.closest(".menu, textarea, #js-plotly-tester") || !parent.checkVisibility()) continue;
    const range = new Range();
    range.selectNodeContents(node);
    lines.push(...[...range.getClientRects()].map((box) => visiblePart(node, box)).filter(Boolean));
  }

  lines.sort((one, other) => one.top - other.top);
  for (const [index, line] of lines.entries()) {
    for (let next = index + 1; lines[next]?.top < line.bottom; next++) {
      const other = lines[next];
      const shared = Math.min(line.right, other.right) - Math.max(line.left, other.left);
      if (other.node !== line.node && shared > SLACK) faults.add(`${quoted(line.node)} overlaps ${quoted(other.node)}`);
    }
  }
  return [...faults];
}
