import { once } from 'node:events'
import { createServer, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { setTimeout } from 'node:timers/promises'
import { messageOf } from '../../protocol/errors.ts'
import type { Machines } from './machines.ts'

/** Stands in for an OTLP receiver and a chat. It accepts every request, and keeps nothing. */
export async function startReceiver(): Promise<Server> {
  const receiver = createServer((request, response) => {
    request.resume().on('end', () => response.writeHead(200, { 'content-type': 'application/x-protobuf' }).end())
  })
  await once(receiver.listen(0, '127.0.0.1').unref(), 'listening')
  return receiver
}

/** Sets up the ways in which figures leave the server: a destination, a channel, and a token for reports. */
export async function addOutputs(machines: Machines, receiver: Server): Promise<void> {
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`
  const channel = ['channels', 'add', 'Made-up chat', '--url-from', 'WEBHOOK_URL', '--local-endpoint']
  await Promise.all([
    addDestination(machines, url),
    machines.run(machines.folder, channel, { WEBHOOK_URL: url }),
    machines.onServer('tokens', 'create', 'Made-up dashboard'),
  ])
}

async function addDestination(machines: Machines, url: string, triesLeft = 30): Promise<void> {
  const where = ['--exporter', 'otlp', '--endpoint', url, '--local-endpoint', '--external-project', 'coding-agents']
  const what = ['--project', 'made-up-docs', '--include-history']
  await machines.onServer('destinations', 'add', 'Made-up receiver', ...where, ...what).catch(async (error) => {
    // On a busy machine the sidecar may still be starting.
    if (triesLeft === 0 || !messageOf(error).includes('sidecar')) throw error
    await setTimeout(1000)
    await addDestination(machines, url, triesLeft - 1)
  })
}
