// The model, and what is shown of it. Users' names reach the page only through text nodes.

const $ = (selector) => document.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function button(className, text, onclick) {
  return Object.assign(make("button", className, text), { onclick });
}

/** Replace an element's children. The focus goes to the like of the one that had it. */
function replaceKeepingFocus(parent, children) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  parent.replaceChildren(...children);
  if (!focused) return;
  const key = ({ dataset: { t, s, tone } }) => `${t} ${s} ${t ? "" : tone}`;
  const like = all("button", parent).find((each) => key(each) === key(focused));
  (like ?? parent.querySelector("[tabindex]"))?.focus({ preventScroll: true });
}

const bytes = Uint8Array.from(atob($("#data").textContent), (each) => each.charCodeAt(0));
const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
const model = await new Response(unpacked).json();
const ran = Boolean($("#data").dataset.ran);
const transitions = model.source.map((_, transition) => transition);

const MOST_ARROWS_AT_FIRST = 100;
const isClass = Boolean($("#source li"));
const isSmall = $("#whole svg") && all("#whole .arrow").length <= MOST_ARROWS_AT_FIRST;
const firstView = isClass ? "source" : isSmall ? "whole" : "near";

const shown = {
  colours: $("#colours [value=coverage]") ? "coverage" : "usage",
  view: firstView,
  centre: model.initial,
  cameFrom: null,
  picked: [],
  trace: null,
  unfolded: false,
};
