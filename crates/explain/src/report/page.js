// The totals, the searchable list and the tables.

const [ROW_HEIGHT, PAGE_SIZE] = [22, 50];

// Columns are titles, which start with # for numbers. Rows are made a page at a time.
function table(columns, items, cellsOf) {
  const attributes = index => columns[index].startsWith("#") ? { class: "number" } : {};
  const body = element("table", {}, element("tr", {}, columns.map((title, index) => element("th", attributes(index), title.replace("#", "")))));
  const more = element("button", {});
  let shown = 0;
  more.onclick = () => {
    const page = items.slice(shown, shown += PAGE_SIZE);
    body.append(...page.map(item => element("tr", {}, cellsOf(item).map((cell, index) => element("td", attributes(index), cell)))));
    more.textContent = `${grouped(items.length - shown)} more`;
    more.hidden = shown >= items.length;
  };
  more.onclick();
  return element("div", {}, body, more);
}

function card(id, ...parts) {
  const shown = parts.filter(it => it.items.length);
  for (const { title, columns, items, cellsOf } of shown) byId(id).append(title ? element("h3", {}, title) : "", table(columns, items, cellsOf));
  if (!shown.length) byId(id).append(note("None."));
}

const finder = (() => {
  const [list, search, filterButton] = ["list", "search", "filter"].map(byId);
  // The program's own classes come first, and each kind in the order of loading.
  const rank = it => !it.loader ? 3 : it.isPreloaded ? 4 : it.source?.startsWith("the JDK's") ? 2 : it.source ? 0 : 1;
  const all = groupBy(subjects, rank).sort((a, b) => rank(a[0]) - rank(b[0])).flat();
  for (const it of all) it.words = `${it.name} ${it.source ?? ""} ${it.loader?.name ?? ""}`.toLowerCase();
  let matches, filter, chosen;

  // Only the rows in view exist.
  function render() {
    const first = Math.floor(list.scrollTop / ROW_HEIGHT);
    list.firstChild.replaceChildren(...matches.slice(first, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 1).map((it, index) => {
      const dot = it.name.lastIndexOf(".") + 1;
      return element("a", { href: `#${it.id}`, class: it === chosen ? "name chosen" : "name", style: `top: ${(first + index) * ROW_HEIGHT}px`, title: it.name },
        element("span", { class: "package" }, it.name.slice(0, dot)), element("span", {}, it.name.slice(dot)),
        element("small", {}, !it.loader ? "not loaded" : it.isPreloaded ? "image" : duration(it.time)));
    }));
  }

  function update() {
    const words = search.value.toLowerCase().split(/[\s*]+/);
    matches = all.filter(it => (!filter || filter(it)) && words.every(word => it.words.includes(word)));
    byId("matches").textContent = `${grouped(matches.length)} of ${grouped(all.length)}`
      + (unlisted && !matches.length ? ". Classes of the start-up image are listed only if a loader was asked for them; -Xshare:off lists all." : "");
    filterButton.hidden = !filter;
    list.firstChild.style.height = `${matches.length * ROW_HEIGHT}px`;
    list.scrollTop = 0;
    render();
  }

  search.oninput = update;
  search.onkeydown = event => {
    const move = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    const index = Math.max(0, matches.indexOf(chosen) + move);
    if (!matches[index]) return;
    event.preventDefault();
    list.scrollTop = Math.min(Math.max(list.scrollTop, (index + 1) * ROW_HEIGHT - list.clientHeight), index * ROW_HEIGHT);
    location.hash = matches[index].id;
  };
  list.onscroll = render;
  new ResizeObserver(render).observe(list);
  filterButton.onclick = () => { filter = undefined; update(); };
  update();
  return {
    first: all[0],
    mark(subject) { chosen = subject; render(); },
    // A link that narrows the list.
    link: (text, wanted) => Object.assign(element("a", { class: "name", href: "#" }, text), {
      onclick(event) {
        event.preventDefault();
        [filter, search.value, filterButton.textContent] = [wanted, "", `${text} ×`];
        update();
        byId("finder").scrollIntoView({ block: "nearest" });
      },
    }),
  };
})();

function showTotals() {
  const preloaded = classes.filter(it => it.isPreloaded).length;
  const totals = [
    [grouped(classes.length - preloaded), "classes loaded"],
    preloaded + unlisted && [grouped(preloaded + unlisted), "in the start-up image"],
    [grouped(loaders.length), "loaders"],
    ...KINDS.map((kind, index) => [duration(spans.reduce((sum, it) => it.kind === kind ? sum + it.own : sum, 0)), ["loading", "linking", "initialising"][index]]),
    [duration(runLength), `run on JDK ${jdk}`],
  ];
  byId("totals").append(...totals.filter(Boolean).map(([figure, words]) => element("li", {}, element("b", {}, figure), ` ${words}`)));
  byId("command").textContent = command;
  document.title += `: ${command.slice(0, 80)}`;
}

function showLoaders() {
  const rows = [];
  for (const pending = [[loaders[0], 0]]; pending.length;) {
    const [loader, depth] = rows[rows.push(pending.pop()) - 1];
    // Reflection makes loaders by the hundred, so those with the most classes come first.
    for (const child of [...loader.children].reverse().sort((a, b) => a.count - b.count)) pending.push([child, depth + 1]);
  }
  card("loaders", {
    columns: ["", "#classes", "#unloaded at"], items: rows,
    cellsOf: ([loader, depth]) => [
      element("div", { style: `padding-left: ${Math.min(depth, 12) * 16}px` }, depth && "└ ", finder.link(loader.name, it => it.loader === loader)),
      grouped(loader.count), loader.unloaded !== null && duration(loader.unloaded),
    ],
  });
}

function showSpans() {
  const withCause = span => [linkTo(span.subject), element("small", {}, `by ${causeOf(span)}`)];
  const repeated = outcome => groupBy(spans.filter(it => it.outcome === outcome), it => it.subject).sort((a, b) => b.length - a.length);
  const times = group => grouped(group.length);
  card("slowest", {
    columns: ["", "#own", "#with nested"], items: spans.filter(it => it.kind === "initialize").sort((a, b) => b.own - a.own),
    cellsOf: span => [withCause(span), duration(span.own), duration(span.length)],
  });
  card("failures", {
    title: "Errors", columns: ["", "#times"], items: repeated("failed"),
    cellsOf: group => [[...withCause(group[0]), element("small", { class: "bad" }, group[0].error)], times(group)],
  }, {
    title: "Classes not found, which the program may have expected", columns: ["", "#times"], items: repeated("not found"),
    cellsOf: group => [withCause(group[0]), times(group)],
  });
}

function showSources() {
  const copies = classes.flatMap(it => it.hidden.map(copy => ({ subject: it, ...copy })));
  const linkToAll = (members, text) => {
    const set = new Set(members);
    return members.length === 1 ? linkTo(members[0]) : finder.link(text, it => set.has(it));
  };
  const namesakes = groupBy(classes, it => it.name).filter(group => group.length > 1);
  const differing = group => group.filter(it => it.differs).length;
  card("duplicates", {
    title: "Hidden copies of loaded classes", columns: ["", "#that differ"],
    items: groupBy(copies, it => `${it.subject.source}\n${it.place.path}`).sort((a, b) => differing(b) - differing(a)),
    cellsOf: group => [
      [linkToAll(group.map(it => it.subject), plural(group.length, "class", "classes")), element("small", {}, `used: ${group[0].subject.source ?? "unknown"}`), element("small", {}, `hidden: ${group[0].place.path}`)],
      grouped(differing(group)),
    ],
  }, {
    title: "Defined by more than one loader", columns: ["", "#loaders"],
    items: groupBy(namesakes, group => group.map(it => it.source).join("\n")),
    cellsOf: groups => [
      [linkToAll(groups.flat(), groups.length > 1 ? `${groups[0][0].name} and ${grouped(groups.length - 1)} more` : groups[0][0].name),
        element("small", {}, `from ${[...new Set(groups[0].map(it => it.source ?? "no named source"))].slice(0, 4).join(", ")}`)],
      grouped(groups[0].length),
    ],
  });
  card("unused", {
    columns: ["No class was loaded from these. Their resources may have been read.", "#classes"], items: places.filter(it => !it.used),
    cellsOf: place => [
      [element("code", {}, place.path), element("small", {}, `${place.role} of loader ${place.loader.name}`), place.fault && element("small", { class: "bad" }, place.fault)],
      place.classes && grouped(place.classes),
    ],
  });
  const timeOf = group => group.reduce((sum, it) => sum + it.time, 0);
  card("used", {
    columns: ["", "#classes", "#time"],
    items: groupBy(classes.filter(it => !it.isPreloaded), it => it.source).sort((a, b) => timeOf(b) - timeOf(a)),
    cellsOf: group => [finder.link(group[0].source ?? "generated, or not named", it => it.loader && !it.isPreloaded && it.source === group[0].source), grouped(group.length), duration(timeOf(group))],
  });
}

function choose() {
  const subject = subjects[parseInt(location.hash.slice(1))] ?? finder.first;
  byId("chosen").replaceChildren(...storyOf(subject));
  finder.mark(subject);
  timeline.mark(subject);
}

showTotals();
showLoaders();
showSpans();
showSources();
choose();
onhashchange = () => {
  choose();
  byId("chosen").firstChild.scrollIntoView({ block: "nearest" });
};
