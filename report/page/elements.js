// Builds the document. Strings only ever become text nodes, so users' text is never markup.

/** `kind` is a tag with its classes, as "td.number". Children that are null or false are skipped. */
function element(kind, properties, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes.filter(Boolean));
  return fill(made, children);
}

function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return parent;
}

const tag = (kind) => (...children) => element(kind, {}, children);
const answer = tag("p.answer");
const caption = tag("p.caption");
const code = tag("code");
const div = tag("div");
const heading = tag("h3");
const muted = tag("span.muted");
const small = tag("small");
const strong = tag("strong");

function button(kind, action, ...children) {
  const onclick = (event) => {
    event.stopPropagation();
    action();
  };
  return element(`button.${kind}`, { type: "button", onclick }, children);
}

/** `options` are [value, label]. */
function choice(id, options, value, action) {
  const made = element("select", { id, onchange: () => action(made.value) },
    options.map(([value, label]) => element("option", { value }, label)));
  made.value = value;
  return made;
}

function searchBox(id, placeholder, action) {
  const oninput = (event) => action(event.target.value.toLowerCase().split(/\s+/).filter(Boolean));
  return element("input", { id, type: "search", placeholder, ariaLabel: placeholder, oninput });
}

/** A word with "=" must be one of `pairs`; any other must occur in them or in `text`. */
function matchesWords(words, pairs, text) {
  const settings = pairs.map(([name, value]) => `${name}=${value}`.toLowerCase().replace(/\s/g, ""));
  const all = `${settings.join(" ")} ${text}`.toLowerCase();
  return words.every((word) => (/.=./.test(word) ? settings.includes(word) : all.includes(word)));
}

function pairList(pairs) {
  return element("span.pairs", {},
    pairs.map(([name, value]) => [element("span", {}, `${name}=`, element("b", {}, value)), " "]));
}

function badge(text, tone) {
  return element(`span.badge.${tone}`, {}, text);
}

function meter(fraction) {
  return element("span.meter", {}, element("i", { style: `width: ${100 * Math.min(fraction, 1)}%` }));
}
