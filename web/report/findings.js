// What the recording suggests, and what is missing from it.
import { button, byId, el, fill } from "../shared/dom.js";
import { plural } from "../shared/format.js";

/**
 * @param {import("./session.js").Session} session
 * @param {import("./profile.js").Finding} finding
 */
function findingLine(session, { title, evidence, advice, fn, module }) {
  const showModule = () =>
    session.state.go({ view: "modules", module: String(module), search: "" });
  const link = fn
    ? button("Show the function", "", () => session.open("functions", fn), "link")
    : module > 0 && button("Show the module", "", showModule, "link");
  const summary = el(
    "summary",
    "",
    el("span", "twisty"),
    el("strong", "", title),
    el("span", "evidence", evidence),
  );
  return el("details", "finding", summary, el("p", "", advice, " ", link));
}

/** @param {import("./session.js").Session} session */
export function showFindings(session) {
  const { complete, damage, droppedSamples, droppedEvents } = session.profile.info;
  const warnings = [
    damage
      ? `The recording is damaged: ${damage}`
      : !complete && "The recording was cut short, so its end is missing.",
    droppedSamples + droppedEvents > 0 &&
      `The recorder dropped ${plural(droppedSamples, "sample")} and ${plural(droppedEvents, "event")}.`,
  ];
  fill(
    byId("findings"),
    ...session.event.findings.map((finding) => findingLine(session, finding)),
    ...warnings.map((text) => text && el("p", "finding warning", text)),
  );
}
