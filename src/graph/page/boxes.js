// Folds and opens the boxes of modules, rows and entities with parts.
/* exported Boxes */

class Boxes {
  /** A wire that is redrawn follows its old course in steps of this length. */
  static STEP = 4;

  /** @param {HTMLElement} stage */
  constructor(stage) {
    /** @type {Set<string>} */
    this.folded = new Set();
    /** A box that is too large for one cluster has a drawing on each. */
    this.drawings = [.../** @type {NodeListOf<SVGGElement>} */ (stage.querySelectorAll(".box"))];
    this.parents = new Map(this.drawings.map(({ dataset }) => [dataset.box, dataset.in]));
    this.contents = [.../** @type {NodeListOf<SVGGElement>} */ (stage.querySelectorAll("[data-in]"))];
    /** The wires with an end in a box, each with its course when nothing is folded. */
    this.wires = [.../** @type {NodeListOf<SVGGElement>} */ (stage.querySelectorAll("[data-ends]"))].map((drawing) => {
      const path = /** @type {SVGPathElement} */ (drawing.querySelector("path"));
      return { drawing, path, course: path.getAttribute("d") ?? "", ends: "," };
    });
    for (const drawing of this.drawings) {
      drawing.tabIndex = 0;
      drawing.setAttribute("role", "button");
    }
    this.redraw();
  }

  /**
   * The box that an element is, or else the innermost that holds it.
   * @param {EventTarget | null} target
   */
  static at(target) {
    const drawing = target instanceof Element ? target.closest("[data-box], [data-in]") : null;
    return drawing instanceof SVGElement ? (drawing.dataset.box ?? drawing.dataset.in) : undefined;
  }

  /**
   * Of a box and those around it, the outermost that is folded.
   * @param {string | undefined} box
   */
  cover(box) {
    let found;
    for (let at = box; at; at = this.parents.get(at)) if (this.folded.has(at)) found = at;
    return found;
  }

  /** @param {string} box */
  toggle(box) {
    if (!this.folded.delete(box)) this.folded.add(box);
    this.redraw();
  }

  /** Folds every box, or opens them all if any is folded. */
  toggleAll() {
    this.folded = new Set(this.folded.size > 0 ? [] : this.drawings.map(({ dataset }) => dataset.box ?? ""));
    this.redraw();
  }

  /**
   * Opens the boxes that hide a node.
   * @param {SVGGElement} node
   */
  uncover(node) {
    if (!this.cover(node.dataset.in)) return;
    for (let at = node.dataset.in; at; at = this.parents.get(at)) this.folded.delete(at);
    this.redraw();
  }

  /** A folded box lights up for what it hides. */
  light() {
    for (const name of ["lit", "found"]) {
      const marked = this.contents.filter((drawing) => drawing.matches(`.node.${name}`));
      const covers = new Set(marked.map(({ dataset }) => this.cover(dataset.in)));
      for (const drawing of this.drawings) drawing.classList.toggle(name, covers.has(drawing.dataset.box));
    }
  }

  redraw() {
    for (const drawing of this.contents) drawing.classList.toggle("hidden", this.cover(drawing.dataset.in) !== undefined);
    for (const drawing of this.drawings) {
      const isFolded = drawing.classList.toggle("shut", this.folded.has(drawing.dataset.box ?? ""));
      drawing.setAttribute("aria-expanded", String(!isFolded));
    }
    for (const wire of this.wires) {
      const [from, to] = (wire.drawing.dataset.ends ?? "").split(",").map((box) => this.cover(box));
      const ends = [from, to].join();
      if (ends === wire.ends) continue;
      wire.ends = ends;
      wire.path.setAttribute("d", wire.course);
      const isInside = wire.drawing.classList.toggle("hidden", from !== undefined && from === to);
      if (!isInside) Boxes.reroute(wire.drawing, wire.path, [from, to]);
    }
    this.light();
  }

  /**
   * Keeps what lies outside the folded boxes at a wire's ends, and joins that to them.
   * @param {SVGGElement} drawing
   * @param {SVGPathElement} path
   * @param {(string | undefined)[]} ends
   */
  static reroute(drawing, path, ends) {
    const [from, to] = ends.map((box) => {
      const rectangles = drawing.parentElement?.querySelectorAll(`[data-box="${box}"] rect`) ?? [];
      const [frame, tag] = [...rectangles].map((rectangle) => Boxes.bounds(/** @type {SVGRectElement} */ (rectangle)));
      return frame && { frame, tag };
    });
    /** @param {{x: number, y: number}} point */
    const isCovered = ({ x, y }) =>
      [from, to].some((box) => box && x > box.frame.left && x < box.frame.right && y > box.frame.top && y < box.frame.bottom);
    const label = drawing.querySelector("rect");
    const { x = 0, y = 0, width = 0, height = 0 } = label ? Boxes.bounds(label) : {};
    drawing.classList.toggle("unlabelled", isCovered({ x: x + width / 2, y: y + height / 2 }));
    if (!from && !to) return;

    const length = path.getTotalLength();
    const count = Math.ceil(length / Boxes.STEP);
    const all = Array.from({ length: count + 1 }, (_, step) => path.getPointAtLength((length * step) / count));
    const outside = all.filter((point) => !isCovered(point));
    const points = outside.length > 0 ? outside : [all[count >> 1]];
    /** @type {(tag: DOMRect, near: DOMPoint) => DOMPoint} */
    const port = (tag, near) => new DOMPoint(near.x < tag.x + tag.width / 2 ? tag.left : tag.right, tag.y + tag.height / 2);
    /** @type {(a: DOMPoint, b: DOMPoint) => string} */
    const bend = (a, b) => `C${(a.x + b.x) / 2} ${a.y} ${(a.x + b.x) / 2} ${b.y} ${b.x} ${b.y}`;
    const [first, last] = [points[0], points[points.length - 1]];
    const start = from ? port(from.tag, first) : first;
    const middle = points.map((point) => `L${point.x} ${point.y}`).join("");
    path.setAttribute("d", `M${start.x} ${start.y}${bend(start, first)}${middle}${to ? bend(last, port(to.tag, last)) : ""}`);
  }

  /**
   * Unlike `getBBox`, this also measures what is hidden.
   * @param {SVGRectElement} rectangle
   */
  static bounds({ x, y, width, height }) {
    return new DOMRect(x.baseVal.value, y.baseVal.value, width.baseVal.value, height.baseVal.value);
  }
}
