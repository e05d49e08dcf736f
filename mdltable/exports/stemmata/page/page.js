"use strict";
// Whatever comes from the data is set as text, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const CONTEXT = 4, FIRST = 25, SMALLEST = 0.75, LARGEST = 1.5;
const [svg, choice, panel] = ["main svg", "#choice", "#evidence"].map(path => document.querySelector(path));

const nodes = data.nodes.map(([name, lost, coverage, root], id) => (
  { id, name, lost, coverage, root, parts: [], edges: [], copies: [], evidence: [] }
));
for (const [from, to, kind, support] of data.edges) {
  nodes[to].edges.push({ parent: nodes[from], kind, support });
  if (kind === "copy") nodes[from].copies.push(nodes[to]);
}
const witnesses = nodes.filter(node => !node.lost);
for (const [node, locus, reading, against, bits] of data.evidence) {
  nodes[node].evidence.push({ locus, reading, against, bits });
}

function fill(element, attributes, children) {
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  for (const child of children.flat()) element.append(child);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const percent = share => Math.round(100 * share);
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const spelt = reading => reading ? html("bdi", {}, reading) : html("i", {}, reading === "" ? "om." : "lac.");
const { compare } = new Intl.Collator("en", { numeric: true });
const labels = some => some.map(node => node.element);
const named = some => some.map(node => node.name).sort(compare).join(", ");

function listen() {
  for (const element of svg.querySelectorAll("[data-node]")) {
    const node = nodes[element.dataset.node];
    node.parts.push(element);
    element.onclick = () => choose(node);
    if (!element.matches(".node")) continue;
    node.element = fill(element, { tabindex: 0, role: "button" }, []);
    element.onkeydown = event => event.key === "Enter" && choose(node);
  }
}

// The key stays in view while a large tree scrolls.
function frame() {
  const key = svg.querySelector(".key"), main = svg.parentNode;
  const crop = (element, box, scale) => fill(element, {
    viewBox: `${box.x - 4} ${box.y - 4} ${box.width + 8} ${box.height + 8}`,
    width: (box.width + 8) * scale, height: (box.height + 8) * scale,
  }, []);
  if (key.children.length) {
    document.querySelector("footer").prepend(fill(crop(svg.cloneNode(), key.getBBox(), 1.7), {}, [key]));
  }
  const box = svg.querySelector(".tree").getBBox();
  const fit = Math.min((main.clientWidth - 40) / (box.width + 8), (main.clientHeight - 40) / (box.height + 8));
  const natural = svg.width.baseVal.value / svg.viewBox.baseVal.width;
  const zoom = document.getElementById("zoom");
  zoom.min = Math.log(Math.min(fit / natural, SMALLEST));
  zoom.value = Math.log(Math.min(Math.max(fit / natural, SMALLEST), LARGEST));
  const resize = (x, y) => {
    crop(svg, box, natural * Math.exp(zoom.value));
    main.scrollTo(x * main.scrollWidth - main.clientWidth / 2, y * main.scrollHeight - main.clientHeight / 2);
  };
  zoom.oninput = () => resize(
    (main.scrollLeft + main.clientWidth / 2) / main.scrollWidth,
    (main.scrollTop + main.clientHeight / 2) / main.scrollHeight);
  resize(0.5, data.rooted ? 0 : 0.5);
}

function describe() {
  document.getElementById("summary").textContent = [
    counted(witnesses.length, "witness", "witnesses"),
    counted(nodes.length - witnesses.length, "lost copy", "lost copies"),
    counted(data.loci.length, "locus", "loci"),
    `${counted(data.bits, "bit", "bits")} (${data.method})`,
  ].join(", ");
  const roots = nodes.filter(node => !node.edges.length && node.copies.length);
  fill(document.getElementById("rooting"), {}, data.rooted ? [] : [
    html("strong", {}, "Unrooted: "), "any line may run either way. ",
    roots.length ? `The evidence is told as if from ${named(roots)}.` : "",
  ]);
  const sorted = [...nodes].sort((a, b) => a.lost - b.lost || compare(a.name, b.name));
  fill(choice, {}, sorted.map(node => html("option", { value: node.id }, node.name)));
  choice.onchange = () => {
    if (!choice.value) return;
    choose(nodes[choice.value]);
    nodes[choice.value].element.scrollIntoView({ block: "nearest", inline: "center" });
  };
}

// The archetype's words on one side of a locus.
function context(locus, step) {
  const words = [];
  for (let at = locus + step; at in data.archetype && words.length < CONTEXT; at += step) {
    if (data.archetype[at]) words.push(data.archetype[at]);
  }
  return (step < 0 ? words.reverse() : words).join(" ");
}

function attestations(locus) {
  const listed = new Set(data.readings[locus].flatMap(([, own]) => own));
  return data.readings[locus].map(([reading, own], turn) => (
    [reading, turn ? own.map(id => nodes[id]) : witnesses.filter(node => !listed.has(node.id))]
  ));
}

function mark(name, elements) {
  for (const element of svg.querySelectorAll(`.${name}`)) element.classList.remove(name);
  for (const element of elements) element.classList.add(name);
}

function entry({ locus, reading, against, bits }) {
  const weight = bits === null ? "" : `, ${bits.toFixed(1)} bits`;
  const element = html("details", { name: "reading" }, html("summary", {},
    html("bdi", {},
      context(locus, -1), " ", html("mark", {}, reading || spelt(reading)), " ", context(locus, 1)),
    html("span", { class: "note" }, "for ", spelt(against), ` at locus ${data.loci[locus]}${weight}`)));
  element.ontoggle = () => {
    const groups = attestations(locus);
    if (element.children.length === 1) {
      fill(element, {}, groups.map(([each, own]) => html("p", {}, spelt(each), " ", html("span", { class: "sigla" }, named(own)))));
    }
    if (element.open) mark("agrees", labels(groups.find(([each]) => each === reading)?.[1] ?? []));
    else if (!panel.querySelector("details[open]")) mark("agrees", []);
  };
  return element;
}

function section(title, rows) {
  if (!rows.length) return [];
  const more = html("button", {}, `Show all ${rows.length.toLocaleString("en")}`);
  more.onclick = () => more.replaceWith(html("div", {}, rows.slice(FIRST).map(entry)));
  return [html("h3", {}, title), ...rows.slice(0, FIRST).map(entry), rows.length > FIRST ? more : ""];
}

function choose(node) {
  const below = [node];
  for (const each of below) below.push(...each.copies);
  const family = below.filter(each => !each.lost);
  mark("chosen", node.parts);
  mark("family", labels(family));
  mark("agrees", []);
  choice.value = node.id;
  const facts = [
    node.lost ? "A lost copy." : `A witness, with ${percent(node.coverage)}% of the text.`,
    ...node.edges.map(({ parent, kind, support }) => `${kind === "copy" ? "Copied" : "Also"} from ${parent.name}` +
      (support === null ? "." : `, with ${percent(support)}% support.`)),
    ...data.shifts.filter(([child]) => child === node.id).map(([, before, after, locus]) =>
      `At locus ${data.loci[locus]} it turns from ${nodes[before].name} to ${nodes[after].name}.`),
    !data.rooted && node.root >= 0.01 ? `It has a ${percent(node.root)}% chance of being the root.` : "",
    node.copies.length ? `Its family: ${named(family)}.` : "",
  ];
  panel.replaceChildren(
    html("h2", {}, node.name),
    ...facts.map(fact => html("p", {}, fact)),
    html("p", { class: "note" }, node.evidence.length
      ? "Readings stand amid the archetype's words. Open one to see who has it." : "No reading sets it apart."),
    ...section(node.copies.length ? "Readings that make the family" : "Its own readings",
      node.evidence.filter(row => !(row.bits < 0))),
    ...section("Readings against it", node.evidence.filter(row => row.bits < 0).sort((a, b) => a.bits - b.bits)));
}

listen();
describe();
frame();
