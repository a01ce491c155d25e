// Asks the server that this laptop is connected to for its person's own usage.
import * as v from 'valibot'
import { type Reply, readReply, type Transport } from '../protocol/plans/client.ts'
import type { Connection } from './connection.ts'

type Query = Record<string, string | string[] | undefined>

export class OwnUsage {
  readonly #send: Transport
  readonly #connection: Connection

  constructor(send: Transport, connection: Connection) {
    this.#send = send
    this.#connection = connection
  }

  async json<T>(route: 'usage' | 'runs' | 'run' | 'plans', query: Query): Promise<T> {
    const isObject = v.custom<T>((value) => typeof value === 'object' && value !== null)
    return readReply(this.#connection.server, await this.#get(route, query), isObject)
  }

  async *csv(route: 'usage' | 'runs' | 'plans', query: Query): AsyncGenerator<string> {
    const reply = await this.#get(route, { ...query, format: 'csv' })
    if (reply.ok && reply.body) yield* reply.body.pipeThrough(new TextDecoderStream())
    else await readReply(this.#connection.server, reply, v.never())
  }

  #get(route: string, query: Query): Promise<Reply> {
    const { server, token } = this.#connection
    const url = new URL(`${server}/api/reports/${route}`)
    // During a long rebuild of the sums, the server says so before this call would time out.
    for (const [name, values] of Object.entries({ ...query, wait: '15' })) {
      for (const value of [values ?? []].flat()) url.searchParams.append(name, value)
    }
    return this.#send(url.href, { headers: { authorization: `Bearer ${token}` } })
  }
}
