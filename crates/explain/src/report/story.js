// What happened to one class, or to a name that gave none.

function storyOf(subject) {
  const MAX_REQUESTS = 5;
  const row = (label, ...content) => [element("dt", {}, label), element("dd", {}, ...content)];
  const step = (label, span) => row(label,
    "by ", element("code", {}, causeOf(span)),
    element("small", {},
      `at ${duration(span.start)}, for ${duration(span.length)}, on thread “${span.thread.name}”`,
      span.path !== null && `; asked ${pathOf(span).join(" → ")}`),
    span.error && element("small", { class: "bad" }, `failed with ${span.error}`),
    span.outcome === "unfinished" && element("small", { class: "bad" }, "had not finished at exit"));

  const isRequest = span => span.kind === "load" && span.outcome !== "defined";
  const requests = subject.spans.filter(isRequest);
  const requestRows = requests.slice(0, MAX_REQUESTS).map(span => step(span.outcome === "not found" ? "not found" : "requested", span));
  if (requests.length > MAX_REQUESTS) requestRows.push(row("requested", plural(requests.length - MAX_REQUESTS, "more time")));
  if (!subject.loader) return [element("h2", {}, subject.name, element("small", {}, " requests that gave no class")), element("dl", {}, ...requestRows)];

  const stage = (label, reached) => {
    const span = subject.spans.findLast(it => it.kind === KINDS[reached] && !isRequest(it));
    const wasBefore = subject.isPreloaded && (subject.entry?.[2] ?? reached) >= reached;
    return span ? step(label, span) : row(label, wasBefore ? "before this run, in the start-up image" : "never");
  };
  const role = places.find(it => it.loader === subject.loader && it.path === subject.source)?.role;
  const faint = text => text && element("span", { class: "note" }, ` ${text}`);
  return [
    element("h2", {}, subject.name, element("small", {}, ` of loader ${subject.loader.name}`)),
    element("dl", {},
      row("source", subject.source ? element("code", {}, subject.source) : "generated, or its loader did not say", faint(role)),
      ...subject.hidden.map(({ place, differs }) => row("hidden", element("code", {}, place.path),
        faint(`${place.role} of loader ${place.loader.name}${differs ? ", different bytes" : ", the same bytes"}`))),
      ...["loaded", "linked", "initialised"].map(stage),
      ...requestRows,
      subject.unloaded !== null && row("unloaded", `at ${duration(subject.unloaded)}`)),
    subject.entry ? pictureOf(subject) : note("Its entry in the method area and its mirror on the heap were freed with it."),
  ];
}

