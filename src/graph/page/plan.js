// A floor plan on the page: shows where the player is, and the state of each door.
/* exported Plan */

class Plan {
  /**
   * @param {Stage} stage
   * @param {PlanData} data
   */
  constructor(stage, data) {
    this.stage = stage;
    /** @type {(Entity | undefined)[]} */
    this.rooms = [];
    /** @type {(Entity | undefined)[]} */
    this.ways = [];
    /** @type {Write[][]} */
    this.flags = [];
    this.follow(data);
    /** @type {Map<number, SVGTextElement>} */
    this.statuses = new Map();
    for (const [edge, [drawing]] of stage.edges) {
      if (drawing.querySelector("rect")) this.statuses.set(edge, Stage.addStatus(drawing));
    }
  }

  /**
   * Takes the run that the stage has.
   * @param {PlanData} data
   */
  follow({ playerFlags, rooms, ways }) {
    const { entities } = this.stage.run.recording;
    this.rooms = rooms.map((index) => entities[index]);
    this.ways = ways.map((index) => entities[index]);
    this.flags = playerFlags.map((flag) => entities[0].keys.find(([name]) => name === flag)?.[1] ?? []);
  }

  /**
   * Shows the level just after an event.
   * @param {number} last
   */
  show(last) {
    const labels = this.flags.map((values) => Run.latest(values, last)?.[1]);
    // Another level may have a room of the same name.
    /** @param {Entity} entity */
    const hasPlayer = (entity) => labels.includes(entity.label) && Run.latest(entity.lives, last)?.[1];
    /** @param {(Entity | undefined)[]} all */
    const withPlayer = (all) => all.flatMap((entity, index) => (entity && hasPlayer(entity) ? index : []));
    this.stage.mark("here", [{ nodes: withPlayer(this.rooms), edges: withPlayer(this.ways) }]);
    for (const [edge, status] of this.statuses) {
      status.textContent = Run.latest(this.ways[edge]?.states ?? [], last)?.[1] ?? "";
    }
  }

  /**
   * The way that was clicked, if one was.
   * @param {EventTarget | null} target
   */
  wayAt(target) {
    const drawing = target instanceof Element ? target.closest("[data-edge]") : null;
    return drawing instanceof SVGElement ? this.ways[Number(drawing.dataset.edge)] : undefined;
  }
}
