import type { TextRange } from './printing.ts'

/**
 * Finds any number of texts in one pass (Aho-Corasick). The trie is in typed arrays, because a log can hold megabytes of
 * tokens, and an object for each character would take gigabytes.
 */
export class Matcher {
  /** The character that leads to each node. Node 0 is the root. */
  readonly #codes: Uint16Array
  readonly #parents: Int32Array
  /** Most nodes directly follow their parent. The rest, at most one a needle, are in this hash table. */
  readonly #branches: Int32Array
  /** For each node, the node of its longest proper suffix. */
  readonly #fallbacks: Int32Array
  /** The length of the longest needle that ends at each node. */
  readonly #lengths: Int32Array
  /** The root's child for each character, which is what most steps ask for. */
  readonly #starts = new Int32Array(0x10000)

  constructor(needles: string[]) {
    const size = needles.reduce((sum, text) => sum + text.length, 2)
    this.#codes = new Uint16Array(size)
    this.#parents = new Int32Array(size).fill(-1)
    this.#branches = new Int32Array(2 ** Math.ceil(Math.log2(needles.length * 4 + 1024)))
    this.#fallbacks = new Int32Array(size)
    this.#lengths = new Int32Array(size)
    let nodeCount = 1
    for (const text of needles) {
      let node = 0
      for (let at = 0; at < text.length; at++) {
        node = this.#child(node, text.charCodeAt(at)) || this.#add(node, text.charCodeAt(at), nodeCount++)
      }
      this.#lengths[node] = text.length
    }
    this.#link(needles)
  }

  /** Gives the longest needle that ends at each place. Any shorter one lies inside it. */
  *find(text: string): Generator<TextRange> {
    for (let at = 0, node = 0; at < text.length; at++) {
      node = this.#step(node, text.charCodeAt(at))
      const length = this.#lengths[node]
      if (length) yield { start: at + 1 - length, end: at + 1 }
    }
  }

  #add(parent: number, code: number, node: number): number {
    if (node !== parent + 1) this.#branches[this.#slot(parent, code)] = node
    if (!parent) this.#starts[code] = node
    this.#codes[node] = code
    this.#parents[node] = parent
    return node
  }

  /** Goes down all needles a level at a time, since a fallback is always nearer the root. */
  #link(needles: string[]): void {
    const walks = needles.map((text) => ({ text, node: 0 })).sort((a, b) => b.text.length - a.text.length)
    for (let depth = 0; walks.length; depth++) {
      while (walks.length && (walks.at(-1)?.text.length ?? 0) <= depth) walks.pop()
      for (const walk of walks) {
        const code = walk.text.charCodeAt(depth)
        const fallback = depth ? this.#step(this.#fallbacks[walk.node] ?? 0, code) : 0
        walk.node = this.#child(walk.node, code)
        this.#fallbacks[walk.node] = fallback
        this.#lengths[walk.node] = Math.max(this.#lengths[walk.node] ?? 0, this.#lengths[fallback] ?? 0)
      }
    }
  }

  #step(from: number, code: number): number {
    for (let node = from; node; node = this.#fallbacks[node] ?? 0) {
      const child = this.#child(node, code)
      if (child) return child
    }
    return this.#starts[code] ?? 0
  }

  #child(parent: number, code: number): number {
    return this.#isChild(parent + 1, parent, code) ? parent + 1 : (this.#branches[this.#slot(parent, code)] ?? 0)
  }

  #isChild(node: number, parent: number, code: number): boolean {
    return this.#codes[node] === code && this.#parents[node] === parent
  }

  /** Returns the slot of the hash table that holds the child, or that would hold it. */
  #slot(parent: number, code: number): number {
    const mask = this.#branches.length - 1
    let slot = (Math.imul(Math.imul(parent, 65_599) + code, 0x9e3779b1) >>> Math.clz32(mask)) & mask
    while (this.#branches[slot] && !this.#isChild(this.#branches[slot] ?? 0, parent, code)) slot = (slot + 1) & mask
    return slot
  }
}
