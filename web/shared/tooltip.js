import { byId, fill } from "./dom.js";

const TOOLTIP_GAP = 14;

/**
 * @param {MouseEvent} event
 * @param {import("./dom.js").Child[]} content
 */
export function showTooltip({ clientX, clientY }, ...content) {
  const tooltip = byId("tooltip");
  fill(tooltip, ...content);
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const fitsBelow = clientY + TOOLTIP_GAP + height < innerHeight;
  const x = Math.min(clientX + TOOLTIP_GAP, innerWidth - width - TOOLTIP_GAP);
  const y = fitsBelow ? clientY + TOOLTIP_GAP : clientY - TOOLTIP_GAP - height;
  tooltip.style.translate = `${Math.max(0, x)}px ${Math.max(0, y)}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
