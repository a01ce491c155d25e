// The whole program of an exporter's process. It is copied beside the package, which is all that it may read.
// Calls and results are lines of JSON on descriptor 3.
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

/** @param {any} observation */
function freeze(observation) {
  Object.freeze(Object.freeze(observation).fields?.coverage)
  Object.freeze(observation.fields)
}

/** @param {string} line */
async function answer(line) {
  const [id, name, ...args] = JSON.parse(line)
  try {
    if (args.length === 2) [args[0]].flat().forEach(freeze)
    const value = await (ownCalls[name] ?? exporter[name])(...args)
    sidecar.write(`${JSON.stringify({ id, value })}\n`)
  } catch {
    // An error's text could hold a credential.
    sidecar.write(`${JSON.stringify({ id, threw: true })}\n`)
  }
}

/** @type {Buffer[]} */
const unread = []
// Not `readline`, which takes as long over a batch's megabytes as parsing them does.
sidecar.on('data', (/** @type {Buffer} */ chunk) => {
  let start = 0
  for (let end = chunk.indexOf(0x0a); end >= 0; end = chunk.indexOf(0x0a, start)) {
    answer(Buffer.concat([...unread.splice(0), chunk.subarray(start, end)]).toString())
    start = end + 1
  }
  unread.push(chunk.subarray(start))
})
