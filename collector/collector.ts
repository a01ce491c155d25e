import { statusIntervalMs } from '../protocol/usage/uploads.ts'
import type { ProjectResult, Sending, SendOptions, Source } from './source.ts'

export interface Pass extends Sending {
  /** The sources that have files, and about which the user has never been asked. They were not read. */
  unasked: Source[]
}

export interface CollectorOptions extends SendOptions {
  sources: Source[]
  now(): number
}

/** Keeps a server up to date with the selected projects. */
export class Collector {
  readonly #options: CollectorOptions
  #reported = { text: '', at: 0 }

  constructor(options: CollectorOptions) {
    this.#options = options
  }

  /** Sends what is new. If nothing has changed, that costs a few `stat` calls and no request. */
  pass(): Promise<Pass> {
    return this.#pass().catch((error) => {
      // The server may come back from a backup, and only the reply to a status shows that.
      this.#reported.text = ''
      throw error
    })
  }

  async #pass(): Promise<Pass> {
    const { sources, now } = this.#options
    if (Math.abs(now() - this.#reported.at) >= statusIntervalMs) this.#reported.text = ''
    // A status says that the files were read to their ends, so it must follow a look at all of them.
    if (this.#reported.text === '') for (const source of sources) source.refresh()
    const pass = await this.#sendAll()
    const lost = await this.#report(pass)
    if (lost.length === 0) return pass
    for (const { project } of lost) await project.source.restart(project)
    const again = await this.#sendAll()
    this.#reported.text = ''
    await this.#report(again)
    return again
  }

  async #sendAll(): Promise<Pass> {
    const { sources } = this.#options
    const [sent, unasked]: [Sending[], Source[]] = [[], []]
    for (const source of sources) {
      if (await source.isCollected()) sent.push(await source.send(this.#options))
      else if (source.hasFiles() && !(await source.consent.wasAsked())) unasked.push(source)
    }
    return {
      results: sent.flatMap((it) => it.results),
      unselected: sent.flatMap((it) => it.unselected),
      problems: sent.flatMap((it) => it.problems),
      unasked,
    }
  }

  /** Sends a status if it has changed, and returns the journals of which the server has less than it acknowledged. */
  async #report({ results, unselected }: Pass): Promise<ProjectResult[]> {
    const { sources, client, version, now } = this.#options
    const status = {
      collectorVersion: version,
      unselectedProjects: unselected.length,
      sources: sources.map(({ agent }) => agent.name),
      journals: results.map((it) => it.status),
    }
    // A new row alone needs no status, because its upload has told the server of it.
    const text = JSON.stringify(status, (key, value) => (key === 'throughLine' ? undefined : value))
    if (text === this.#reported.text) return []
    const { journals: held } = await client.status(status)
    this.#reported = { text, at: now() }
    return results.filter(({ status: { throughLine = 0 } }, index) => {
      return (held[index]?.throughLine ?? throughLine) < throughLine
    })
  }
}
