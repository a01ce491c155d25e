// The whole program of an exporter's process. It is copied beside the package, which is all that it may read.
// Calls and results are lines of JSON on descriptor 3.
import { AsyncLocalStorage } from 'node:async_hooks'
import { subscribe } from 'node:diagnostics_channel'
import { Socket } from 'node:net'
import { pathToFileURL } from 'node:url'

const sidecar = new Socket({ fd: 3 })
sidecar.on('end', () => process.exit()).on('error', () => process.exit())
// Ctrl-C and service managers signal the whole group. The sidecar ends this process once its calls are done.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {})

/** @type {Record<string, any>} */
let exporter

/** @type {Record<string, (argument: any) => Promise<unknown>>} */
const ownCalls = {
  async load(entry) {
    exporter = await import(pathToFileURL(entry).href)
    return {
      exports: Object.keys(exporter).filter((name) => typeof exporter[name] === 'function'),
      limits: exporter.limits,
    }
  },
  /** Only `fetch` goes through a proxy as the package's own requests do. */
  reach: (endpoint) =>
    fetch(endpoint, { method: 'HEAD', redirect: 'manual', signal: AbortSignal.timeout(10_000) }).then(
      () => null,
      (error) => String(error.cause?.code),
    ),
}

// Many packages call every failure uncertain. This watches the HTTP requests of each call, to tell when none of them can
// have stored anything. A request's `notTaken` is then the reason.
/** @type {AsyncLocalStorage<{ notTaken?: string }[]>} */
const requestsOfCall = new AsyncLocalStorage()
/** @type {WeakMap<object, { notTaken?: string, isWritten?: boolean }>} */
const watched = new WeakMap()
/** @type {(channel: string, listener: (message: any) => void) => void} */
const on = subscribe

for (const channel of ['undici:request:create', 'http.client.request.start']) {
  on(channel, ({ request }) => {
    const outcome = {}
    watched.set(request, outcome)
    requestsOfCall.getStore()?.push(outcome)
  })
}
on('undici:client:sendHeaders', ({ request }) => Object.assign(watched.get(request) ?? {}, { isWritten: true }))
on('undici:request:error', ({ request, error }) => {
  const outcome = watched.get(request)
  if (outcome && !outcome.isWritten) outcome.notTaken = String(error?.code)
})
on('undici:request:headers', ({ request, response: { statusCode } }) => {
  const outcome = watched.get(request)
  // 303 is left out, because it says that the request was carried out.
  if (outcome && [301, 302, 307, 308].includes(statusCode)) outcome.notTaken = `http_${statusCode}`
})

const plainFetch = fetch
globalThis.fetch = (input, init) =>
  plainFetch(input, init).catch((error) => {
    // `fetch` reports a fault of the network as "fetch failed", and most faults of its arguments in other words.
    const isOwnFault =
      error?.message !== 'fetch failed' ||
      error.cause?.code === 'UND_ERR_INVALID_ARG' ||
      error.cause?.message === 'bad port'
    if (error instanceof TypeError && isOwnFault) requestsOfCall.getStore()?.push({ notTaken: 'request_not_built' })
    throw error
  })

/** @param {any} observation */
function freeze(observation) {
  Object.freeze(Object.freeze(observation).fields?.coverage)
  Object.freeze(observation.fields)
}

/** @param {string} line */
async function answer(line) {
  const [id, name, ...args] = JSON.parse(line)
  /** @type {{ notTaken?: string }[]} */
  const requests = []
  /** @param {object} outcome */
  const reply = (outcome) => {
    const notTaken = requests.every((request) => request.notTaken) ? requests.at(-1)?.notTaken : undefined
    sidecar.write(`${JSON.stringify({ id, ...outcome, notTaken })}\n`)
  }
  try {
    if (args.length === 2) [].concat(args[0]).forEach(freeze)
    reply({ value: await requestsOfCall.run(requests, ownCalls[name] ?? exporter[name], ...args) })
  } catch {
    // An error's text could hold a credential.
    reply({ threw: true })
  }
}

let unread = ''
// `readline` is not used, because it takes as long over a batch's megabytes as parsing them does.
sidecar.setEncoding('utf8').on('data', (/** @type {string} */ text) => {
  const lines = text.split('\n')
  lines[0] = unread + lines[0]
  unread = lines.pop() ?? ''
  for (const line of lines) answer(line)
})
