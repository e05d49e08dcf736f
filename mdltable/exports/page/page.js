"use strict";
// Whatever comes from the data is set as text, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const ROW = 58, HALF = 10, CONTEXT = 4, FIRST = 25, SMALLEST = 0.7, LARGEST = 1.3;
const [svg, choice, panel] = ["stemma", "choice", "evidence"].map(id => document.getElementById(id));

const nodes = data.nodes.map(([name, lost, coverage, root, width, x, y], id) => (
  { id, name, lost, coverage, root, width, x, y: y * ROW, edges: [], copies: [], evidence: [] }
));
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
const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS(svg.namespaceURI, tag), attributes, children);
const percent = share => Math.round(100 * share);
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const spelt = reading => reading ? html("bdi", {}, reading) : html("i", {}, reading === "" ? "om." : "lac.");
const { compare } = new Intl.Collator("en", { numeric: true });
const named = some => some.map(node => node.name).sort(compare).join(", ");

function drawEdge([from, to, kind, support]) {
  const parent = nodes[from], child = nodes[to], down = Math.sign(child.y - parent.y);
  const [top, bottom] = [parent.y + HALF * (down || 1), child.y - HALF * (down || -1)];
  const [x, y] = [(parent.x + child.x) / 2, (top + bottom) / 2];
  const bend = kind === "copy" ? [0, 0] : down ? [ROW / 2, 0] : [0, ROW * 0.7];
  const d = `M${parent.x} ${top}Q${x + bend[0]} ${y + bend[1]} ${child.x} ${bottom}`;
  const weak = support !== null && support < data.sure;
  const element = shape("g", { class: `edge ${kind}${weak ? " weak" : ""}` },
    shape("path", { d }), shape("path", { d, class: "target" }));
  if (support !== null && percent(support) < 100) {
    // Lines fan out from the row at 0, so there is more room towards their other end.
    const along = kind !== "copy" ? 0.5 : Math.abs(child.y) > Math.abs(parent.y) ? 0.7 : 0.3;
    const at = {
      x: parent.x + along * (child.x - parent.x) + bend[0] / 2,
      y: top + along * (bottom - top) + bend[1] / 2,
    };
    element.append(shape("text", at, String(percent(support))));
  }
  element.onclick = () => choose(child);
  child.edges.push({ parent, kind, support, element });
  if (kind === "copy") parent.copies.push(child);
  return element;
}

function drawNode(node) {
  const label = shape("text", { x: node.x, y: node.y }, node.name);
  node.element = shape("g", { class: node.lost ? "node lost" : "node", tabindex: 0, role: "button" },
    shape("rect", { x: node.x - node.width / 2, y: node.y - HALF, width: node.width, height: 2 * HALF, rx: 4 }),
    label);
  node.element.onclick = () => choose(node);
  node.element.onkeydown = event => event.key === "Enter" && choose(node);
  return node.element;
}

function draw() {
  fill(svg, {}, [data.edges.map(drawEdge), nodes.map(drawNode)]);
  const long = nodes.filter(node => node.element.lastChild.getComputedTextLength() > node.width - 4);
  for (const node of long) {
    fill(node.element.lastChild, { textLength: node.width - 4, lengthAdjust: "spacingAndGlyphs" }, []);
  }
  const box = svg.getBBox(), [width, height] = [box.width + 8, box.height + 8], frame = svg.parentNode;
  const fit = Math.min((frame.clientWidth - 40) / width, (frame.clientHeight - 40) / height);
  const scale = Math.min(Math.max(fit, SMALLEST), LARGEST);
  const viewBox = `${box.x - 4} ${box.y - 4} ${width} ${height}`;
  fill(svg, { viewBox, width: width * scale, height: height * scale }, []);
  frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2;
  if (!data.rooted) frame.scrollTop = (frame.scrollHeight - frame.clientHeight) / 2;
}

function describe() {
  document.getElementById("summary").textContent = [
    counted(witnesses.length, "witness", "witnesses"),
    counted(nodes.length - witnesses.length, "lost copy", "lost copies"),
    counted(data.loci.length, "locus", "loci"),
    `${counted(data.bits, "bit", "bits")} (${data.method})`,
  ].join(", ");
  const likely = nodes.filter(node => node.root >= 0.05).sort((a, b) => b.root - a.root).slice(0, 4);
  const starts = likely.map(node => `${node.name} ${percent(node.root)}%`).join(", ");
  const roots = nodes.filter(node => !node.edges.length && node.copies.length);
  fill(document.getElementById("rooting"), {}, data.rooted ? [] : [
    html("strong", {}, "Unrooted: "), "the drawing has no top, and any line may run either way. ",
    starts && `The chance of being the root: ${starts}. `,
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

function mark(name, some) {
  for (const element of svg.querySelectorAll(`.${name}`)) element.classList.remove(name);
  for (const each of some) each.element.classList.add(name);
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
      fill(element, {}, groups.map(([each, own]) => html("p", {}, spelt(each), "] ", named(own))));
    }
    if (element.open) mark("agrees", groups.find(([each]) => each === reading)?.[1] ?? []);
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
  mark("chosen", [node, ...node.edges]);
  mark("family", family);
  mark("agrees", []);
  choice.value = node.id;
  const facts = [
    node.lost ? "A lost copy." : `A witness, with ${percent(node.coverage)}% of the text.`,
    ...node.edges.map(({ parent, kind, support }) => `${kind === "copy" ? "Copied" : "Also"} from ${parent.name}` +
      (support === null ? "." : `, with ${percent(support)}% support.`)),
    ...data.shifts.filter(([child]) => child === node.id).map(([, before, after, locus]) =>
      `At locus ${data.loci[locus]} it turns from ${nodes[before].name} to ${nodes[after].name}.`),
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

draw();
describe();
