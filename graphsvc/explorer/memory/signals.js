// A memory's score, as the signals that add up to it.
import { h } from "../dom.js";

const SIGNALS = {
  semantic: "Near in meaning",
  keywords: "Has the question's words",
  nearby: "Nearby turns have them",
  reply: "Answers a like question",
  thread: "Its thread matches",
  speaker: "Who said it",
  date: "The date asked about",
  saysWhen: "Says when",
  saysName: "Gives a name",
  saysCode: "Has a command",
  substance: "Its length",
  asks: "Is a question",
  statement: "The statement is near in meaning",
  statementKeywords: "The statement has the words",
  section: "Its section matches",
  novelty: "Repeated in other sections",
  identifier: "Lacks the code asked about",
  standing: "A taste, limit or instruction",
  topic: "Lasting, and near in meaning",
  assistant: "User's or assistant's word",
  corrects: "Corrects a match",
  changes: "May change a match",
  hop: "Names what a match names",
  finding: "What the assistant found",
  newer: "Later than other matches",
  wording: "Its form and wording",
  breadth: "More of it matches",
  layer: "Its layer",
  level: "Its level",
  standalone: "Stored on purpose",
  exact: "Has every word",
  quoted: "Pasted or pretended",
  retells: "Retells others",
  confidence: "Its confidence",
  recency: "How recent it is",
  accessCount: "How often it is used",
  echo: "Echoes a better one",
};

/** `widest` is the value that fills a bar. */
export function signalBars(signals, widest) {
  const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
  const weighty = Object.entries(signals)
    .filter(([, value]) => Math.abs(value) >= 0.05)
    .sort(([, a], [, b]) => b - a);
  const bar = ([name, value]) => {
    const filled = h(`span.${value < 0 ? "down" : "up"}`, {
      style: { width: `${(100 * Math.abs(value)) / widest}%` },
    });
    return h(
      "li",
      { title: name },
      h("span", null, SIGNALS[name] ?? name),
      h("span.track", null, filled),
      h("span.number", null, signed(value)),
    );
  };
  return h("ul.signals", null, weighty.map(bar));
}
