// A stand-in for Langfuse on loopback, for the tests and the bench. double.test.ts checks it with Langfuse's own client.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { gunzipSync } from 'node:zlib'
import { ingest, isWellFormed, type ResourceSpans } from './double/ingest.ts'
import { Project } from './double/project.ts'
import { type ReadRules, readV1, readV2 } from './double/read.ts'
import { badRequest, type Reply, replies } from './double/replies.ts'

export interface Options extends ReadRules {
  version?: 3 | 4
  /** Such as `/lf`. */
  basePath?: string
  /** How far `advance` must move the clock before a span can be read. With 0 it can be at once. */
  lagMs?: number
  /** The body limit of a proxy in front. */
  maxBytes?: number
}

/** What goes wrong with one request. With `lose`, a send gets its usual 200 and is never stored. */
export interface Fault {
  answer: keyof typeof replies | Reply | 'reset' | 'hang' | 'lose'
  afterStoring?: boolean
}

export interface RecordedRequest {
  kind: 'send' | 'read' | 'other'
  method: string
  url: URL
  headers: IncomingHttpHeaders
  body: Buffer
}

const kinds: Record<string, RecordedRequest['kind']> = {
  'POST /otel/v1/traces': 'send',
  'GET /v2/observations': 'read',
  'GET /observations': 'read',
}

export function startLangfuse(options?: Options): Promise<LangfuseDouble> {
  return new LangfuseDouble(options).listen()
}

export class LangfuseDouble {
  /** The first project. */
  readonly project: Project
  readonly requests: RecordedRequest[] = []
  /** Over its quota: sends are refused, and reads still work. */
  suspended = false
  /** Asked about every request that no `failNext` covers. */
  chooseFault: (request: RecordedRequest) => Fault | undefined = () => undefined

  readonly #options: Options & Required<Pick<Options, 'version' | 'basePath' | 'lagMs'>>
  readonly #server = createServer((request, response) => this.#serve(request, response))
  readonly #projects: Project[] = []
  readonly #nextFaults: Record<RecordedRequest['kind'], Fault[]> = { send: [], read: [], other: [] }
  #port = 0
  #clock = 0

  constructor(options?: Options) {
    this.#options = { version: 4, basePath: '', lagMs: 5000, ...options }
    this.project = this.addProject('Team metrics')
  }

  /** The base, as an owner would type it. */
  get url(): string {
    return `http://127.0.0.1:${this.#port}${this.#options.basePath}`
  }

  /** After `close`, it listens on the same port again and holds what it held. */
  async listen(): Promise<this> {
    await once(this.#server.listen(this.#port, '127.0.0.1'), 'listening')
    this.#port = (this.#server.address() as AddressInfo).port
    return this
  }

  /** Resets open connections and refuses new ones. */
  async close(): Promise<void> {
    this.#server.close().closeAllConnections()
    await once(this.#server, 'close')
  }

  addProject(name: string): Project {
    const project = new Project(name, this.#options.version)
    this.#projects.push(project)
    return project
  }

  /** One fault for each of the next requests of that kind. */
  failNext(kind: RecordedRequest['kind'], ...faults: Fault[]): void {
    this.#nextFaults[kind].push(...faults)
  }

  /** Moves the queue's clock. With `atMost`, a batch becomes readable in parts. */
  advance({ ms = this.#options.lagMs, atMost }: { ms?: number; atMost?: number } = {}): void {
    this.#clock += ms
    for (const project of this.#projects) project.work(this.#clock, atMost)
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(incoming).catch(() => undefined)
    // The sender died halfway.
    if (!body) return
    const { method = '', headers } = incoming
    const url = new URL(`http://127.0.0.1:${this.#port}${incoming.url}`)
    const api = `${this.#options.basePath}/api/public`
    const route = url.pathname.startsWith(api) ? `${method} ${url.pathname.slice(api.length)}` : ''
    const request = { kind: kinds[route] ?? 'other', method, url, headers, body }
    this.requests.push(request)

    const fault = this.#nextFaults[request.kind].shift() ?? this.chooseFault(request)
    const usual = this.#answer(route, request, !fault || fault.afterStoring === true)
    const answer = fault?.answer ?? usual
    if (answer === 'hang') return
    if (answer === 'reset') return void incoming.socket.resetAndDestroy()
    const isKeyCheckedFirst = answer === 'rateLimited' && usual === replies.badKey
    const reply = answer === 'lose' || isKeyCheckedFirst ? usual : typeof answer === 'string' ? replies[answer] : answer
    write(response, reply)
  }

  #answer(route: string, request: RecordedRequest, stores: boolean): Reply {
    const { version, maxBytes = Number.POSITIVE_INFINITY } = this.#options
    if (request.body.length > maxBytes) return replies.tooLarge
    if (route === 'GET /health') {
      return { status: 200, body: { status: 'OK', version: version === 4 ? '4.16.0' : '3.225.4' } }
    }
    if (request.kind === 'other' && route !== 'GET /projects') return replies.noPage

    const [scheme, token = ''] = (request.headers.authorization ?? '').split(' ')
    if (scheme === 'Bearer') return replies.wrongKindOfKey
    const secret = Buffer.from(token, 'base64').toString().split(':')[1]
    const project = this.#projects.find(({ secretKey }) => secretKey === secret)
    if (!project) return replies.badKey

    const query = request.url.searchParams
    if (request.kind === 'send') return this.#take(project, request, stores)
    if (route === 'GET /v2/observations') return version === 4 ? readV2(project, query, this.#options) : replies.noRoute
    if (route === 'GET /observations') return version === 3 ? readV1(project, query, this.#options) : replies.noRoute
    const organization = { id: 'organization-1', name: 'Example' }
    return { status: 200, body: { data: [{ id: project.id, name: project.name, organization, metadata: {} }] } }
  }

  #take(project: Project, request: RecordedRequest, stores: boolean): Reply {
    const { version, lagMs } = this.#options
    if (this.suspended) return replies.suspended
    if (!request.headers['content-type']?.includes('application/json')) return badRequest('Invalid content type')
    const batch = readBatch(request)
    if (!batch) return badRequest('Failed to parse OTel JSON Trace')
    const { resourceSpans = [] } = batch
    const isValid = Array.isArray(resourceSpans) && isWellFormed(resourceSpans)
    if (!isValid && version === 4) return badRequest('Invalid OTel trace')
    if (resourceSpans.length === 0) return replies.empty
    if (!(Number(request.headers['x-langfuse-ingestion-version'] ?? 4) <= 4)) return badRequest('Unsupported version')

    if (stores && isValid) project.enqueue(ingest(resourceSpans, version), this.#clock + lagMs)
    if (lagMs === 0) project.work(this.#clock)
    const payload = { data: { publicKey: project.publicKey }, authCheck: { scope: { projectId: project.id } } }
    return { status: 200, body: { name: 'otel-ingestion-job', id: randomUUID(), data: { payload } } }
  }
}

function readBatch({ body, headers }: RecordedRequest): { resourceSpans?: ResourceSpans[] } | undefined {
  try {
    return JSON.parse(String(headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body))
  } catch {
    return undefined
  }
}

function write(response: ServerResponse, { status, body, headers }: Reply): void {
  const isPage = typeof body === 'string'
  response.writeHead(status, { 'content-type': isPage ? 'text/html' : 'application/json', ...headers })
  response.end(isPage ? body : JSON.stringify(body))
}
