// The recorded run, and what the level held at any point in it.
/* exported Run */

/**
 * @typedef {object} RunEvent
 * @property {number} tick
 * @property {string} kind As in a JSON trace, or `command`.
 * @property {string} text
 * @property {number} [cause] The index of the event that led to it.
 * @property {number} depth Its indentation in the trace.
 * @property {number[]} [edges] The wires along which it went.
 * @property {number[]} [nodes] The nodes that it reached.
 *
 * @typedef {[event: number, value: string]} Write The event is -1 for a value from the start.
 *
 * @typedef {object} Entity
 * @property {number} id
 * @property {string} label
 * @property {string} class
 * @property {number} [node]
 * @property {[name: string, writes: Write[]][]} keys
 * @property {Write[]} states
 * @property {[event: number, exists: boolean][]} lives
 *
 * @typedef {object} PlanData
 * @property {string[]} playerFlags The keys of `world` that hold the player's room and way.
 * @property {number[]} rooms The index of each node's entity, or -1.
 * @property {number[]} ways The same for each edge.
 *
 * @typedef {object} Recording
 * @property {PlanData} [plan] Only if the picture is a floor plan.
 * @property {number} tickrate
 * @property {number} lastTick
 * @property {string} notice
 * @property {RunEvent[]} events
 * @property {Entity[]} entities
 * @property {[node: number, key: string][]} flags The nodes that stand for keys of `world`.
 */

class Run {
  /** @param {Recording} recording */
  constructor(recording) {
    this.recording = recording;
    this.events = recording.events;
  }

  /**
   * The index of the last event of a tick or of any before it, or -1.
   * @param {number} tick
   */
  lastBy(tick) {
    return Run.countWhile(this.events, (event) => event.tick <= tick) - 1;
  }

  /**
   * The nearest other tick that has events, or else that end of the run.
   * @param {number} tick
   * @param {number} way 1 or -1
   */
  busyTick(tick, way) {
    if (way < 0) return this.events[this.lastBy(tick - 1)]?.tick ?? 0;
    return this.events[this.lastBy(tick) + 1]?.tick ?? this.recording.lastTick;
  }

  /**
   * An event and what led to it, the first cause first.
   * @param {number} index
   */
  chain(index) {
    const chain = [];
    for (let /** @type {number | undefined} */ at = index; at !== undefined; at = this.events[at].cause) {
      chain.push(at);
    }
    return chain.reverse();
  }

  /**
   * The entry of a history that holds just after an event.
   * @template T
   * @param {[number, T][]} history
   * @param {number} index
   * @returns {[number, T] | undefined}
   */
  static latest(history, index) {
    return history[Run.countWhile(history, ([event]) => event <= index) - 1];
  }

  /**
   * A binary search for the end of the items that pass a test.
   * @template T
   * @param {T[]} items
   * @param {(item: T) => boolean} passes
   */
  static countWhile(items, passes) {
    let [low, high] = [0, items.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (passes(items[middle])) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
