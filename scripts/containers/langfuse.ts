import assert from 'node:assert/strict'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { freePort } from '../../bench/support/server.ts'
import type { Destination } from '../../protocol/exporters/console.ts'
import type { LangfuseState } from './langfuse-main.ts'
import { reportOf } from './laptop.ts'
import { Container } from './podman.ts'
import { eventually } from './steps.ts'

/** A stand-in for Langfuse on a network of containers. It refuses connections until it is opened. */
export class Langfuse {
  readonly #controls: string
  readonly #address: string

  private constructor(controls: string, address: string) {
    this.#controls = controls
    this.#address = address
  }

  static async start(image: string, network: string): Promise<Langfuse> {
    const entryPoints = [fileURLToPath(new URL('langfuse-main.ts', import.meta.url))]
    const { outputFiles } = await build({ entryPoints, bundle: true, platform: 'node', format: 'esm', write: false })
    const port = await freePort()
    const flags = ['--network', network, '-p', `127.0.0.1:${port}:3001`, '--no-healthcheck', '--entrypoint', 'node']
    const script = outputFiles[0]?.text ?? ''
    const container = await Container.start('langfuse', ...flags, image, '--input-type=module', '--eval', script)
    const address = await container.inspect('{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}')
    const langfuse = new Langfuse(`http://127.0.0.1:${port}`, address)
    await eventually(() => langfuse.#ask('/'))
    return langfuse
  }

  async open(): Promise<void> {
    await this.#ask('/open')
  }

  /** Makes it a destination of every project, with their history. */
  async addTo(server: Container): Promise<void> {
    const { id, credentials } = await this.#ask('/')
    const keys = `PUBLIC=${credentials.publicKey} SECRET=${credentials.secretKey}`
    const command = `env PLANHOUSE_EXPORT_HTTP_HOSTS=${this.#address} ${keys} planhouse destinations add langfuse
      --exporter langfuse --external-project ${id} --endpoint http://${this.#address}:3000
      --all-projects --include-history --credential publicKey=PUBLIC --credential secretKey=SECRET`
    await server.exec(...command.split(/\s+/))
  }

  /** Waits until it agrees with the server's report, and holds each item once. Returns how many there are. */
  async receives(server: Container): Promise<number> {
    const { totals, unfinished } = (await reportOf(server)).total
    const tokens = totals.tokens.value + unfinished.tokens
    await eventually(async () => assert.equal((await this.#ask('/')).tokens, tokens))
    return eventually(async () => {
      const { pending, unconfirmed, rejected, accepted, confirmed } = await deliveryOf(server)
      const { spanIds } = await this.#ask('/')
      assert.deepEqual({ pending, unconfirmed, rejected }, { pending: 0, unconfirmed: 0, rejected: 0 })
      assert.deepEqual([spanIds.length, new Set(spanIds).size], [accepted + confirmed, accepted + confirmed])
      return spanIds.length
    })
  }

  async #ask(path: string): Promise<LangfuseState> {
    return (await fetch(this.#controls + path)).json()
  }
}

export async function deliveryOf(server: Container): Promise<Destination> {
  const [destination] = await server.planhouse<[Destination]>('destinations', 'status')
  return destination
}
