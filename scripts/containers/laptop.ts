import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { openLink } from '../../client/target.ts'
import expected from '../../e2e/fixtures/journal/expected.json'
import { parseLink } from '../../protocol/plans/link.ts'
import { aboutPlan, composeComment } from '../../protocol/review/compose.ts'
import { Container, create, podman } from './podman.ts'

/** The number of tokens in the whole of the sample journals. */
export const allTokens = expected.UTC.total.totals.tokens.value

interface Report {
  total: { totals: { tokens: { value: number } }; unfinished: { tokens: number } }
}

export function reportOf(server: Container): Promise<Report> {
  const { start, end } = expected.UTC.period
  return server.planhouse('report', '--start', start, '--end', end, '--tz', 'UTC')
}

export async function reportedTokens(server: Container): Promise<number> {
  return (await reportOf(server)).total.totals.tokens.value
}

/** A developer's machine: a container of an image, so that its commands are of that image's version. */
export class Laptop {
  readonly #volume: string
  #container: Container
  /** The Plan's text, and then each comment's. */
  readonly #written = [`Plan ${randomUUID()}`]
  #reviewerUrl = ''

  private constructor(volume: string, container: Container) {
    this.#volume = volume
    this.#container = container
  }

  /** Starts a laptop whose journals are the first half of the samples. */
  static async start(image: string): Promise<Laptop> {
    const volume = await create('volume')
    const container = await startMachine(image, volume)
    await podman('cp', 'e2e/fixtures/journal', `${container.name}:/data/journals`)
    const cut = 'n=$(($(wc -l < $f) / 2)); tail -n +$((n + 1)) $f > $f.rest; head -n $n $f > $f.new; mv $f.new $f'
    await container.exec('sh', '-ec', `for f in journals/*/metrics.jsonl; do ${cut}; done`)
    return new Laptop(volume, container)
  }

  async install(image: string): Promise<void> {
    await this.#container.remove()
    this.#container = await startMachine(image, this.#volume)
  }

  /** Connects, shares a Plan, comments on it and collects. */
  async beginWork(server: Container): Promise<void> {
    const { url } = await server.planhouse<{ url: string }>('invite', 'Developer')
    await this.#container.planhouse('connect', url)
    await this.#container.exec('sh', '-c', `echo '# ${this.#written[0]}' > plan.md`)
    this.#reviewerUrl = (await this.#container.planhouse<{ reviewerUrl: string }>('share', 'plan.md')).reviewerUrl
    await this.comment()
    await this.collect()
  }

  /** Posts a comment as a reviewer's browser does. */
  async comment(): Promise<void> {
    const text = `Comment ${randomUUID()}`
    const { client, cipher } = await openLink({ send: fetch }, parseLink(this.#reviewerUrl))
    const payload = composeComment(aboutPlan(1), { displayName: 'Reviewer', text, latestRevision: 1, now: new Date() })
    await client.addComment({ ciphertext: await cipher.encrypt(payload) })
    this.#written.push(text)
  }

  async finishJournals(): Promise<void> {
    await this.#container.exec('sh', '-ec', 'for f in journals/*/metrics.jsonl; do cat $f.rest >> $f; done')
  }

  async collect(): Promise<void> {
    await this.#container.planhouse('collect', '--once', '--all', '--from', '/data/journals')
  }

  /** Checks that the server still has the Plan and every comment. */
  async findsItsReview(): Promise<void> {
    const pulled = await this.#container.exec('sh', '-c', 'planhouse pull plan.md --out pulled.md && cat pulled.md')
    for (const text of this.#written) assert.ok(pulled.includes(text), `"${text}" is not in:\n${pulled}`)
  }
}

function startMachine(image: string, volume: string): Promise<Container> {
  const idle = ['--no-healthcheck', '--entrypoint', 'sleep', image, 'infinity']
  return Container.start('laptop', '--network', 'host', '-v', `${volume}:/data`, ...idle)
}
