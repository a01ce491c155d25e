import { appendFileSync, mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Chance } from './chance.ts'
import { type DemoStep, type Layout, layouts, type MadeUpRun } from './made-up-lines.ts'

export interface TranscriptShape {
  source: keyof typeof layouts
  /** Transcripts with different seeds share no id. */
  seed: number
  /** The sizes, in characters, from which that of each tool's output is drawn. */
  outputSizes: number[]
}

// It has as many quotes, tabs and line ends as code has, because those are what JSON must escape.
const code = `export async function sendAgain(order: Order, options = {}) {\n\tconst url = "https://example.com/orders/" + order.id\n\tif (!order.is_paid) throw new Error("Made-up failure: the order is not paid.")\n\treturn [{ ...options, headers: { "content-type": "application/json" } }]\n}\n\n`

/** One agent's model-composed transcripts in a home folder, and the total that a right report gives for them. */
export class MadeUpTranscripts {
  tokens = 0
  bytes = 0
  readonly #home: string
  readonly #layout: Layout
  readonly #sizes: number[]
  readonly #chance: Chance
  readonly #text: string

  constructor(home: string, { source, seed, outputSizes }: TranscriptShape) {
    this.#home = home
    this.#layout = layouts[source]
    this.#sizes = outputSizes
    this.#chance = new Chance(seed)
    this.#text = code.repeat(Math.max(4000, ...outputSizes) / code.length + 2)
  }

  /** Writes a run of this many requests, a few seconds apart. Some runs hand a part of them to a subagent. */
  work(cwd: string, at: number, requests: number): MadeUpRun {
    const chance = this.#chance
    const run = {
      id: chance.uuid(),
      cwd,
      startedAt: new Date(at).toISOString(),
      model: chance.pick(this.#layout.models),
    }
    const delegated = chance.below(5) === 0 ? Math.floor(requests / 4) : 0
    this.#write(run, this.#layout.opening(run))
    this.resume(run, at, requests - delegated)
    if (delegated > 0) {
      const subagent = { ...run, subagentId: chance.uuid(), model: this.#layout.models.at(-1) ?? run.model }
      this.#write(subagent, this.#layout.opening(subagent))
      this.resume(subagent, at, delegated)
    }
    return run
  }

  resume(run: MadeUpRun, at: number, requests: number): void {
    const steps = Array.from({ length: requests }, (_, index) => this.#step(at + (index + 1) * 8000, index))
    this.#write(
      run,
      steps.flatMap((step) => this.#layout.linesOf(step, run)),
    )
  }

  #step(at: number, index: number): DemoStep {
    const chance = this.#chance
    const text = (length: number): string => this.#text.slice(chance.below(code.length)).slice(0, length)
    const usage = {
      input: 3 + chance.below(400),
      output: 40 + chance.below(900),
      cacheRead: 12_000 + (index % 80) * 1800,
      cacheWrite: 300 + chance.below(3000),
    }
    this.tokens += usage.input + usage.output + usage.cacheRead + usage.cacheWrite
    const tool = chance.pick(['read', 'read', 'run', 'run', 'edit'] as const)
    return {
      id: chance.uuid().replaceAll('-', '').slice(0, 24),
      timestamp: new Date(at).toISOString(),
      usage,
      tool,
      hasFailed: chance.below(14) === 0,
      thought: text(chance.below(1200)),
      input: text(tool === 'edit' ? chance.below(3000) : 60),
      output: text(chance.pick(this.#sizes)),
    }
  }

  #write(run: MadeUpRun, lines: object[]): void {
    const file = join(this.#home, this.#layout.fileOf(run))
    const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('')
    mkdirSync(dirname(file), { recursive: true })
    appendFileSync(file, text)
    this.bytes += text.length
  }
}
