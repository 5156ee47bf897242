// The graph on the page: lights its wires, and shows each node's state.
/* exported Stage */

class Stage {
  /**
   * @param {HTMLElement} element
   * @param {Run} run
   */
  constructor(element, run) {
    this.element = element;
    this.run = run;
    this.camera = new Camera(element, /** @type {SVGSVGElement} */ (element.querySelector("svg")));
    this.boxes = new Boxes(element);
    /** A node may be drawn more than once. Its full drawing comes first. */
    this.nodes = Stage.index(element, "node");
    this.edges = Stage.index(element, "edge");
    /** @type {Map<number, Entity[]>} */
    this.members = new Map();
    this.follow(run);
    this.flags = new Map(run.recording.flags);
    /** @type {Map<string, SVGGElement[]>} */
    this.marked = new Map();
    /** @type {Map<number, SVGTextElement>} */
    this.statuses = new Map();
    for (const [node, [drawing]] of this.nodes) this.prepare(node, drawing);
  }

  /**
   * Takes another run on the same graph.
   * @param {Run} run
   */
  follow(run) {
    this.run = run;
    this.members.clear();
    for (const entity of run.recording.entities) {
      if (entity.node !== undefined) Stage.append(this.members, entity.node, entity);
    }
  }

  /**
   * @param {HTMLElement} element
   * @param {string} kind
   */
  static index(element, kind) {
    /** @type {Map<number, SVGGElement[]>} */
    const index = new Map();
    for (const selector of [`g[data-${kind}]:not(.ghost)`, `g[data-${kind}].ghost`]) {
      for (const drawing of /** @type {NodeListOf<SVGGElement>} */ (element.querySelectorAll(selector))) {
        Stage.append(index, Number(drawing.dataset[kind]), drawing);
      }
    }
    return index;
  }

  /**
   * @template T
   * @param {Map<number, T[]>} lists
   * @param {number} key
   * @param {T} item
   */
  static append(lists, key, item) {
    if (!lists.get(key)?.push(item)) lists.set(key, [item]);
  }

  /**
   * @param {number} node
   * @param {SVGGElement} drawing
   */
  prepare(node, drawing) {
    drawing.tabIndex = 0;
    drawing.setAttribute("role", "button");
    this.statuses.set(node, Stage.addStatus(drawing));
  }

  /**
   * An empty text above the right corner of a drawing's box.
   * @param {SVGGElement} drawing
   */
  static addStatus(drawing) {
    const { x, y, width } = /** @type {SVGRectElement} */ (drawing.querySelector("rect"));
    const status = document.createElementNS("http://www.w3.org/2000/svg", "text");
    status.classList.add("status");
    status.setAttribute("x", String(x.baseVal.value + width.baseVal.value - 3));
    status.setAttribute("y", String(y.baseVal.value - 2));
    drawing.append(status);
    return status;
  }

  /**
   * Gives a class to these nodes and edges, and to no others.
   * @param {string} name
   * @param {{nodes?: number[], edges?: number[]}[]} owners
   */
  mark(name, owners) {
    for (const drawing of this.marked.get(name) ?? []) drawing.classList.remove(name);
    const nodes = [...new Set(owners.flatMap((owner) => owner.nodes ?? []))];
    const edges = [...new Set(owners.flatMap((owner) => owner.edges ?? []))];
    const drawings = [
      ...nodes.flatMap((node) => this.nodes.get(node) ?? []),
      ...edges.flatMap((edge) => this.edges.get(edge) ?? []),
    ];
    for (const drawing of drawings) drawing.classList.add(name);
    this.marked.set(name, drawings);
    if (name === "lit" || name === "found") this.boxes.light();
  }

  /**
   * Shows the level just after an event. Wires stay warm for half a second, since a scrub seldom lands on a tick.
   * @param {number} tick
   * @param {number} last
   */
  show(tick, last) {
    const since = (/** @type {number} */ ticks) => this.run.events.slice(this.run.lastBy(tick - ticks) + 1, last + 1);
    this.mark("lit", since(1));
    this.mark("recent", since(this.run.recording.tickrate / 2));
    const exists = (/** @type {Entity} */ entity) => Run.latest(entity.lives, last)?.[1];
    const gone = [...this.members].filter(([, members]) => !members.some(exists));
    this.mark("gone", [{ nodes: gone.map(([node]) => node) }]);
    for (const [node, status] of this.statuses) {
      const text = (Run.latest(this.statusHistory(node), last)?.[1] ?? "").slice(0, 30);
      if (status.textContent !== text) status.textContent = text;
    }
  }

  /**
   * A flag's values, or the states of a node's only entity.
   * @param {number} node
   * @returns {Write[]}
   */
  statusHistory(node) {
    const [flag, members] = [this.flags.get(node), this.members.get(node)];
    if (flag === undefined) return members?.length === 1 ? members[0].states : [];
    return this.run.recording.entities[0].keys.find(([name]) => name === flag)?.[1] ?? [];
  }

  /** @param {number | undefined} node */
  reveal(node) {
    const drawing = node === undefined ? undefined : this.nodes.get(node)?.[0];
    if (!drawing) return;
    this.boxes.uncover(drawing);
    this.camera.reveal(drawing);
  }
}
