// Pans and zooms the graph.
/* exported Camera */

class Camera {
  /** Below this scale the labels cannot be read. */
  static READABLE = 0.8;

  /**
   * @param {HTMLElement} stage
   * @param {SVGSVGElement} svg
   */
  constructor(stage, svg) {
    this.stage = stage;
    this.svg = svg;
    this.whole = { width: svg.viewBox.baseVal.width, height: svg.viewBox.baseVal.height };
    /** The point of the graph that is in the middle of the stage. */
    this.centre = { x: 0, y: 0 };
    this.scale = 1;
    /** How far the pointer has gone since it was pressed, to tell a drag from a click. */
    this.dragged = 0;
    /** Aborting it lets go of the window, once the graph is no longer shown. */
    this.listening = new AbortController();
    this.fit();
    this.followPointers();
    new ResizeObserver(() => this.apply()).observe(stage);
  }

  fit() {
    this.centre = { x: this.whole.width / 2, y: this.whole.height / 2 };
    this.scale = this.fittingScale();
    this.apply();
  }

  fittingScale() {
    const { clientWidth, clientHeight } = this.stage;
    return Math.max(1e-4, Math.min(1.3, clientWidth / this.whole.width, clientHeight / this.whole.height));
  }

  /**
   * Moves the view by some pixels.
   * @param {number} x
   * @param {number} y
   */
  pan(x, y) {
    this.centre = { x: this.centre.x + x / this.scale, y: this.centre.y + y / this.scale };
    this.apply();
  }

  /**
   * @param {number} factor
   * @param {{x: number, y: number}} [fixed] A point of the window that stays where it is.
   */
  zoom(factor, fixed) {
    const [x, y] = fixed ? this.fromMiddle(fixed.x, fixed.y) : [0, 0];
    this.pan(x, y);
    this.scale = Math.min(4, Math.max(this.fittingScale() / 2, this.scale * factor));
    this.pan(-x, -y);
  }

  /**
   * Brings an element into view at a readable size, unless it is so already.
   * @param {Element} element
   */
  reveal(element) {
    const [box, stage] = [element.getBoundingClientRect(), this.stage.getBoundingClientRect()];
    const isInside =
      box.left >= stage.left && box.right <= stage.right && box.top >= stage.top && box.bottom <= stage.bottom;
    if (isInside && this.scale >= Camera.READABLE) return;
    this.pan(...this.fromMiddle(box.x + box.width / 2, box.y + box.height / 2));
    this.zoom(Math.max(1, Camera.READABLE / this.scale));
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {[number, number]}
   */
  fromMiddle(x, y) {
    const stage = this.stage.getBoundingClientRect();
    return [x - stage.x - stage.width / 2, y - stage.y - stage.height / 2];
  }

  apply() {
    const [width, height] = [this.stage.clientWidth / this.scale, this.stage.clientHeight / this.scale];
    this.svg.setAttribute("viewBox", `${this.centre.x - width / 2} ${this.centre.y - height / 2} ${width} ${height}`);
  }

  followPointers() {
    /** @type {Map<number, PointerEvent>} */
    const pressed = new Map();
    this.stage.addEventListener("pointerdown", (event) => {
      if (event.button === 0) pressed.set(event.pointerId, event);
      this.dragged = 0;
    });
    const { signal } = this.listening;
    addEventListener("pointerup", (event) => pressed.delete(event.pointerId), { signal });
    addEventListener("pointercancel", (event) => pressed.delete(event.pointerId), { signal });
    addEventListener("pointermove", (now) => {
      const before = pressed.get(now.pointerId);
      if (!before) return;
      pressed.set(now.pointerId, now);
      this.dragged += Math.hypot(before.x - now.x, before.y - now.y);
      const other = [...pressed.values()].find((pointer) => pointer !== now);
      if (!other) return this.pan(before.x - now.x, before.y - now.y);
      const [from, to] = [before, now].map(({ x, y }) => Math.hypot(x - other.x, y - other.y) || 1);
      this.zoom(to / from, other);
    }, { signal });
    this.stage.addEventListener("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      this.zoom(Math.exp(-pixels / 500), event);
    }, { passive: false });
  }
}
