import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { LangfuseClient } from '@langfuse/client'
import { atEnd } from '../support/cleanup.ts'
import { startLangfuse } from './double.ts'

export async function givenLangfuse(options) {
  const langfuse = await startLangfuse(options)
  atEnd(() => langfuse.close())
  return langfuse
}

/** Langfuse's own client. It always gets the double's address: without one it would call Langfuse Cloud. */
export function officialApi(langfuse, credentials = langfuse.project.credentials) {
  return new LangfuseClient({ ...credentials, baseUrl: langfuse.url }).api
}

export const allFields = 'core,basic,model,usage,metadata,trace_context'

/** As wld calls a package: a fresh Worker each time, and arguments and results by structured clone. */
export async function callAsWld(entry, name, ...args) {
  const code = `
    const { parentPort, workerData: { entry, name, args } } = require('node:worker_threads')
    import(entry).then((exporter) => exporter[name](...args)).then((result) => parentPort.postMessage(result))`
  const worker = new Worker(code, { eval: true, workerData: { entry, name, args } })
  const [result] = await once(worker, 'message')
  await worker.terminate()
  return result
}
