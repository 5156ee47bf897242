// The side panel: the trace, an entity's keys, and an event's causes. Text from a level only ever becomes text nodes.
/* exported Panel, drawActivity */

/**
 * @typedef {object} Moment
 * @property {number} tick
 * @property {number} last The last event that has happened, or -1.
 * @property {number} [event] The chosen event, if there is one. It is the last.
 */

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 * @param {string} [className]
 */
function make(tag, children, className) {
  const element = document.createElement(tag);
  element.append(...children);
  if (className) element.className = className;
  return element;
}

/**
 * @param {(Node | string)[]} children
 * @param {() => void} act
 */
function makeRow(children, act) {
  const button = make("button", children, "row");
  button.addEventListener("click", act);
  return button;
}

/**
 * Draws a bar for each stretch of the run, as tall as it was busy.
 * @param {HTMLElement} track
 * @param {Run} run
 * @param {number} lastTick The one at the track's end.
 */
function drawActivity(track, run, lastTick) {
  const STRETCHES = 300;
  /** @type {Map<number, RunEvent[]>} */
  const stretches = new Map();
  for (const event of run.events) {
    Stage.append(stretches, Math.round((event.tick / Math.max(1, lastTick)) * STRETCHES), event);
  }
  const most = Math.max(...[...stretches.values()].map((events) => events.length));
  track.replaceChildren();
  for (const [place, events] of stretches) {
    const bar = make("i", [], events.some((event) => event.kind === "fault") ? "fault" : "");
    bar.style.left = `${(100 * place) / STRETCHES}%`;
    bar.style.height = `${20 + 80 * Math.sqrt(events.length / most)}%`;
    track.append(bar);
  }
}

class Panel {
  /** The trace shows this many events on each side of the present one. */
  static REACH = 60;
  static MOST_ENTITIES = 20;

  /**
   * @param {Run} run
   * @param {{details: HTMLElement, trace: HTMLElement}} parts
   * @param {(index: number) => void} chooseEvent
   */
  constructor(run, parts, chooseEvent) {
    this.run = run;
    this.parts = parts;
    this.chooseEvent = chooseEvent;
  }

  /** @param {Moment} moment */
  showTrace(moment) {
    const first = Math.max(0, moment.last - Panel.REACH);
    const shown = this.run.events.slice(first, moment.last + Panel.REACH);
    const rows = shown.map((event, offset) => this.eventRow(first + offset, Math.min(event.depth, 12), moment));
    const { trace } = this.parts;
    trace.replaceChildren(...rows);
    if (rows.length === 0) trace.append(make("li", [make("p", ["Nothing happened in this run."])]));
    trace.scrollTop = (rows[moment.last - first]?.offsetTop ?? 0) - trace.clientHeight / 2;
  }

  /**
   * @param {number} index
   * @param {Moment} moment
   */
  showCauses(index, moment) {
    const chain = this.run.chain(index);
    const skipped = Math.max(0, chain.length - 2 * Panel.REACH);
    chain.splice(Panel.REACH, skipped);
    const rows = chain.map((cause) => this.eventRow(cause, 0, moment));
    if (skipped > 0) rows.splice(Panel.REACH, 0, make("li", [make("p", [`${skipped} more`])]));
    const words = chain.length > 1 ? "Each event caused the next." : "No earlier event caused this one.";
    this.parts.details.replaceChildren(make("h2", ["Causes"]), make("p", [words]), make("ol", rows));
  }

  /**
   * @param {Entity[]} entities
   * @param {Moment} moment
   */
  showEntities(entities, moment) {
    const parts = entities.slice(0, Panel.MOST_ENTITIES).flatMap((entity) => this.describe(entity, moment));
    const more = entities.length - Panel.MOST_ENTITIES;
    if (more > 0) parts.push(make("p", [`${more} more have this name. Search for one by its id.`]));
    if (parts.length === 0) {
      parts.push(make("h2", ["Details"]), make("p", ["Choose an entity to see its keys, or an event to see its causes."]));
    }
    this.parts.details.replaceChildren(...parts);
  }

  /**
   * @param {Entity} entity
   * @param {Moment} moment
   */
  describe(entity, moment) {
    const life = Run.latest(entity.lives, moment.last);
    const absence = life ? (life[1] ? "" : ", removed") : ", not spawned yet";
    /** @type {Entity["keys"]} */
    const keys = [["(state)", entity.states], ...entity.keys];
    return [
      make("h2", [entity.label]),
      make("p", [`${entity.class} #${entity.id} at tick ${moment.tick}${absence}`]),
      make("table", keys.flatMap(([name, writes]) => this.keyRow(name, Run.latest(writes, moment.last), moment))),
    ];
  }

  /**
   * A value that an event wrote is a link to that event.
   * @param {string} name
   * @param {Write | undefined} write
   * @param {Moment} moment
   */
  keyRow(name, write, moment) {
    if (!write) return [];
    const [index, value] = write;
    const shown = index < 0 ? value : makeRow([value], () => this.chooseEvent(index));
    const isNew = this.run.events[index]?.tick === moment.tick;
    return [make("tr", [make("th", [name]), make("td", [shown])], isNew ? "now" : "")];
  }

  /**
   * @param {number} index
   * @param {number} indent
   * @param {Moment} moment
   */
  eventRow(index, indent, moment) {
    const event = this.run.events[index];
    const text = make("span", [event.text]);
    text.style.paddingLeft = `${indent * 1.5}ch`;
    const row = makeRow([make("small", [String(event.tick)]), text], () => this.chooseEvent(index));
    row.classList.add(event.kind, index > moment.last ? "future" : event.tick === moment.tick ? "now" : "past");
    row.setAttribute("aria-current", String(index === moment.event));
    // The arrow keys walk the trace, so Tab need not.
    row.tabIndex = -1;
    return make("li", [row]);
  }
}
