// Turns the rows of data into objects, and has what the other scripts build the page with.
// Names come from the program, so they enter the page only as text nodes, through `element`.

const data = JSON.parse(document.getElementById("data").textContent);
const [command, jdk, runLength, leftOut, unlisted] = data.run;
const KINDS = ["load", "link", "initialize"];
const OUTCOMES = ["done", "defined", "not found", "unseen", "unfinished"];
const STATES = ["loaded", "linked", "erroneous", "being initialised", "initialised"];

const withoutPackage = name => name.replace(/^(→ )?[\w$.]+\./, "$1");
const loaders = data.loaders.map(([name, parent, unloaded]) => (
  { name: withoutPackage(name), parent, unloaded, children: [], count: 0 }
));
for (const loader of loaders) {
  loader.parent = loaders[loader.parent];
  loader.parent?.children.push(loader);
}
const places = data.places.map(([loader, path, role, classes, used, fault]) => (
  { loader: loaders[loader], path, role, classes, used, fault }
));

const classes = data.classes.map(([[name, loader, source, fileSize, isPreloaded], unloaded, entry, counts, mirror, statics], id) => {
  loaders[loader].count++;
  return {
    id, name: data.texts[name], loader: loaders[loader], source: data.sources[source], fileSize, isPreloaded, unloaded,
    entry, counts, mirror, statics, spans: [], hidden: [], time: 0,
  };
});
const classAt = new Map(classes.filter(it => it.entry).map(it => [it.entry[0], it]));
for (const [id, place, differs] of data.hidden) classes[id].hidden.push({ place: places[place], differs });

// What can be chosen: the classes, then each name that was asked for and gave no class.
const subjects = [...classes];
const absent = new Map();
function absentSubject(name) {
  if (!absent.has(name)) absent.set(name, subjects[subjects.push({ id: subjects.length, name, spans: [], time: 0 }) - 1]);
  return absent.get(name);
}

const threads = data.threads.map(name => ({ name, lanes: [], open: [], time: 0 }));
const spans = data.spans.map(([kind, outcome, name, id, threadId, depth, start, length, reason, what, origin, path]) => {
  const thread = threads[threadId];
  const span = {
    kind: KINDS[kind], outcome: OUTCOMES[-outcome - 1] ?? "failed", error: data.texts[outcome], name: data.texts[name],
    thread, start, length, own: length, reason, what, origin, path,
  };
  if (span.outcome !== "unseen") (span.subject = classes[id] ?? absentSubject(span.name)).spans.push(span);
  if (depth > 0 && thread.open[depth - 1]) thread.open[depth - 1].own -= length; else thread.time += length;
  thread.open[depth] = span;
  (thread.lanes[depth] ??= []).push(span);
  return span;
});
for (const span of spans) if (span.subject) span.subject.time += span.own;

function causeOf(span) {
  const origin = span.origin === null ? "" : `, under ${data.texts[span.origin]}`;
  return data.reasons[span.reason] + data.texts[span.what] + origin;
}

function pathOf(span) {
  const names = [];
  for (let path = span.path; path !== null; path = data.paths[path][0]) names.unshift(loaders[data.paths[path][1]].name);
  return names;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item); else groups.set(key, [item]);
  }
  return [...groups.values()];
}

const byId = id => document.getElementById(id);
const grouped = new Intl.NumberFormat("en").format;
const plural = (count, one, many = one + "s") => `${grouped(count)} ${count === 1 ? one : many}`;
const duration = time => time >= 1e9 ? `${(time / 1e9).toFixed(2)} s` : `${(time / 1e6).toFixed(time >= 1e7 ? 1 : time >= 1e6 ? 2 : 3)} ms`;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}
const element = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const note = text => element("p", { class: "note" }, text);
const linkTo = subject => element("a", { class: "name", href: `#${subject.id}` }, subject.name);

