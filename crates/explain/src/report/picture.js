// Draws a class as it was at exit: its entry in the method area, its mirror on the heap, and the pointers between them.

function pictureOf(subject) {
  const [ROW, WIDTH, COLUMNS, LEFT, RIGHT, TOP] = [19, 330, 43, 34, 482, 34];
  const shape = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
  const address = offset => `0x${offset.toString(16)}`;
  const shorten = (text, room) => text.length > room ? "…" + text.slice(text.length - room + 1) : text;
  const [offset, superOffset, state, instanceSize] = subject.entry;
  const [constants, fields, methods, staticCount] = subject.counts;
  const [mirrorReference, mirrorSize] = subject.mirror;
  const superclass = classAt.get(superOffset);

  // A row is a label and a value. One without a value is where a pointer starts.
  function box(x, y, title, place, rows) {
    const middle = row => y + (row + 1.5) * ROW + 2;
    const line = (row, left, right, leftClass, rightClass) => {
      const room = right ? Math.max(18, COLUMNS - right.length - 1) : COLUMNS;
      left = row < 0 ? shorten(left, room) : left.length > room ? left.slice(0, room - 1) + "…" : left;
      return [
        shape("text", { x: x + 9, y: middle(row) + 4, class: leftClass }, left),
        shape("text", { x: x + WIDTH - 9, y: middle(row) + 4, class: rightClass, "text-anchor": "end" }, shorten(right ?? "", COLUMNS - left.length - 1), shape("title", {}, right)),
      ];
    };
    const bottom = y + (rows.length + 1) * ROW + (rows.length ? 6 : 3);
    const shapes = [
      shape("rect", { x, y, width: WIDTH, height: bottom - y, rx: 4, class: "box" }),
      rows.length && shape("path", { d: `M${x} ${y + ROW + 2}h${WIDTH}`, class: "rule" }),
      ...line(-1, title, place, "title", "faint"),
      ...rows.flatMap(([label, value], row) => line(row, label, value, "faint", "")),
    ];
    return { shapes, bottom, middle };
  }
  const arrow = (x, y, course) => [shape("circle", { cx: x, cy: y, r: 3, class: "dot" }), shape("path", { d: `M${x} ${y}${course}`, class: "arrow" })];
  const curve = (x, y, toX, toY) => arrow(x, y, `C${(x + toX) / 2} ${y} ${(x + toX) / 2} ${toY} ${toX} ${toY}`);

  const entry = box(LEFT, TOP, subject.name, address(offset), [
    ["mirror"], ["state", STATES[state]], ["run-time constant pool", plural(constants, "entry", "entries")],
    ["fields, methods", `${fields}, ${methods}`], ["class file", plural(subject.fileSize, "byte")],
    ["superclass", superclass ? undefined : superOffset ? `${address(superOffset)}, in the image` : "none"],
  ]);
  const more = staticCount - subject.statics.length;
  const mirror = box(RIGHT, TOP, `java.lang.Class, ${mirrorSize} bytes`, address(mirrorReference * 8), [
    ["class entry"], ["classLoader", subject.loader.parent ? `→ ${subject.loader.name}` : "null"],
    ...subject.statics.map(([name, value]) => [`static ${name}`, value.startsWith("→") ? withoutPackage(value) : value]),
    ...(more ? [[`and ${plural(more, "more static")}`, ""]] : []),
  ]);
  const above = superclass && box(LEFT, entry.bottom + 14, superclass.name, address(superOffset), []);
  const instance = instanceSize && box(RIGHT, mirror.bottom + 14, "any instance", `${instanceSize} bytes`, [["class word"]]);
  const height = Math.max(...[entry, mirror, above, instance].map(it => it?.bottom ?? 0)) + 14;
  const edge = LEFT + WIDTH;

  return shape("svg", { viewBox: `0 0 830 ${height}`, role: "img", "aria-label": `${subject.name} in the method area and on the heap` },
    shape("marker", { id: "head", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" }, shape("path", { d: "M0 0l8 4-8 4z", class: "dot" })),
    shape("rect", { width: edge + 18, height, rx: 8, class: "area" }),
    shape("rect", { x: RIGHT - 18, width: WIDTH + 36, height, rx: 8, class: "heap" }),
    shape("text", { x: LEFT, y: 22, class: "faint" }, "METHOD AREA"),
    shape("text", { x: RIGHT, y: 22, class: "faint" }, "HEAP"),
    ...[entry, mirror, above, instance].filter(Boolean).map(it => it.shapes),
    curve(edge, entry.middle(0), RIGHT, mirror.middle(-1)),
    curve(RIGHT, mirror.middle(0), edge, entry.middle(-1) - 3),
    instance && curve(RIGHT, instance.middle(0), edge, entry.middle(-1) + 6),
    above && arrow(LEFT, entry.middle(5), `h-20V${above.middle(-1)}h20`),
  );
}

