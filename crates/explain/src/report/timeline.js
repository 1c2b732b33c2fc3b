// A flame chart for each thread. Spans that share a pixel are drawn once, so its cost is bounded by its size.

const timeline = (() => {
  const [MARGIN, AXIS, LANE, GAP, MAX_LANES, MAX_THREADS] = [130, 20, 13, 7, 12, 40];
  const canvas = document.querySelector("canvas");
  const busiest = new Set(threads.filter(it => it.lanes.length).sort((a, b) => b.time - a.time).slice(0, MAX_THREADS));
  let height = AXIS;
  const bands = threads.filter(it => busiest.has(it)).map(thread => {
    const band = { thread, top: height, lanes: thread.lanes.slice(0, MAX_LANES) };
    height += band.lanes.length * LANE + GAP;
    return band;
  });
  let [from, to] = [0, runLength];
  let dragged, marked;

  const scale = () => (canvas.clientWidth - MARGIN) / (to - from);
  const xOf = time => MARGIN + (time - from) * scale();
  const timeAt = x => from + (Math.min(Math.max(x, MARGIN), canvas.clientWidth) - MARGIN) / scale();

  function colourOf(span) {
    if (span.outcome === "failed") return "failed";
    return span.kind === "load" && span.outcome !== "defined" ? "fruitless" : span.kind;
  }

  function label(pen, text, x, y, width) {
    const room = Math.floor(width / pen.measureText("0").width);
    pen.fillText(text.length > room ? text.slice(0, room - 1) + "…" : text, x, y);
  }

  function drawAxis(pen, colours) {
    const rough = 110 / scale(), power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
    for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
      pen.fillStyle = colours.line;
      pen.fillRect(Math.round(xOf(time)), 0, 1, height);
      pen.fillStyle = colours.faint;
      pen.fillText(`${+(time / 1e6).toFixed(3)} ms`, xOf(time) + 4, 11);
    }
  }

  function drawLane(pen, colours, lane, y) {
    const [factor, width] = [scale(), canvas.clientWidth];
    let drawnTo = 0;
    for (const span of lane) {
      const [start, end] = [MARGIN + (span.start - from) * factor, MARGIN + (span.start + span.length - from) * factor];
      if (start > width) break;
      if (end < MARGIN || (end < drawnTo && span.outcome !== "failed")) continue;
      const left = Math.floor(Math.max(start, MARGIN));
      drawnTo = Math.max(Math.min(end, width), left + 1);
      pen.fillStyle = colours[colourOf(span)];
      pen.fillRect(left, y, drawnTo - left, LANE - 1);
      pen.fillStyle = "#10141c";
      if (drawnTo - left > 36) label(pen, span.name.slice(span.name.lastIndexOf(".") + 1), left + 3, y + 9.5, drawnTo - left - 5);
    }
  }

  function draw() {
    const style = getComputedStyle(canvas);
    const names = [...KINDS, "failed", "fruitless", "line", "faint", "ink", "accent"];
    const colours = Object.fromEntries(names.map(name => [name, style.getPropertyValue(`--${name}`)]));
    canvas.style.height = `${height}px`;
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "10px ui-monospace, monospace";
    drawAxis(pen, colours);
    for (const { thread, top, lanes } of bands) {
      pen.fillStyle = colours.ink;
      label(pen, thread.name.replace(/^(.{9}).{3,}(.{9})$/, "$1…$2"), 0, top + 9.5, MARGIN - 8);
      lanes.forEach((lane, depth) => drawLane(pen, colours, lane, top + depth * LANE));
    }
    pen.fillStyle = colours.ink;
    for (const span of marked?.spans.filter(it => it.start >= from).slice(0, 100) ?? []) {
      const x = xOf(span.start);
      pen.fill(new Path2D(`M${x - 4} ${AXIS - 7}h8l-4 6z`));
    }
    if (dragged) {
      Object.assign(pen, { fillStyle: colours.accent, globalAlpha: 0.2 });
      pen.fillRect(dragged.start, 0, dragged.end - dragged.start, height);
    }
  }

  function spanAt({ offsetX, offsetY }) {
    const band = bands.findLast(it => it.top <= offsetY);
    const [time, slack] = [timeAt(offsetX), 1.5 / scale()];
    const near = band?.lanes[Math.floor((offsetY - band.top) / LANE)]?.filter(it => it.start - slack <= time && time <= it.start + it.length + slack);
    return offsetX >= MARGIN && near?.sort((a, b) => b.length - a.length)[0];
  }

  function zoom(start, end) {
    [from, to] = [start, Math.max(end, start + 1000)];
    byId("whole").hidden = from === 0 && to === runLength;
    draw();
  }

  canvas.onpointerdown = event => {
    dragged = { start: event.offsetX, end: event.offsetX };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = event => {
    const [tip, span] = [byId("tip"), !dragged && spanAt(event)];
    tip.hidden = !span;
    if (span) {
      tip.textContent = `${span.kind} ${span.name}, ${duration(span.length)}\nby ${causeOf(span)}`;
      Object.assign(tip.style, { left: `${Math.max(0, Math.min(event.clientX, innerWidth - 500))}px`, top: `${event.clientY + 16}px` });
    } else if (dragged) {
      dragged.end = event.offsetX;
      draw();
    }
  };
  canvas.onpointerup = event => {
    const ends = [dragged?.start ?? event.offsetX, event.offsetX].sort((a, b) => a - b);
    const subject = spanAt(event)?.subject;
    dragged = undefined;
    if (ends[1] - ends[0] > 4) zoom(...ends.map(timeAt)); else if (subject) location.hash = subject.id;
  };
  canvas.onpointerleave = () => byId("tip").hidden = true;
  byId("whole").onclick = () => zoom(0, runLength);
  new ResizeObserver(draw).observe(byId("timeline"));
  matchMedia("(prefers-color-scheme: dark)").onchange = draw;

  const omitted = threads.filter(it => it.lanes.length).length - bands.length;
  if (omitted) byId("timeline").append(note(`Left out: the ${plural(omitted, "thread")} that loaded least.`));
  if (leftOut) byId("timeline").append(note(`Left out: ${plural(leftOut, "later search", "later searches")} that defined nothing.`));
  return { mark(subject) { marked = subject; draw(); } };
})();

